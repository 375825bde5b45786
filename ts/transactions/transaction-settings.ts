export interface TransactionSettings {
  /** transaction.max.timeout.ms */
  readonly maxTimeoutMs: number
  /** transactional.id.expiration.ms */
  readonly idExpirationMs: number
  /** The level of the feature transaction.version, for the aborts that no EndTxn asked for. */
  readonly transactionVersion: number
}
