export type ScramMechanism = 'SCRAM-SHA-256' | 'SCRAM-SHA-512'

/** What a server keeps of a password (RFC 5802). The bytes are in base64. */
export interface StoredScramCredential {
  readonly salt: string
  readonly storedKey: string
  readonly serverKey: string
  readonly iterations: number
}

export interface ScramUser {
  readonly user: string
  readonly credentials: Readonly<Partial<Record<ScramMechanism, StoredScramCredential>>>
}
