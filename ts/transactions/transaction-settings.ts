export interface TransactionSettings {
  /** transaction.max.timeout.ms */
  readonly maxTimeoutMs: number
  /** transactional.id.expiration.ms */
  readonly idExpirationMs: number
  /** klamm.transactional.ids.max.bytes */
  readonly maxIdBytes: number
  /** The level of the feature transaction.version, for the aborts that no EndTxn asked for. */
  readonly transactionVersion: number
}
