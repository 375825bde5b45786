import type { StoredScramCredential } from '../metadata/scram-credentials.js'
import { SCRAM_MECHANISMS, scramKeys, type ScramMechanism } from '../security/sasl/scram.js'

/** Clients send 16 to 64. */
const MAX_SALT_BYTES = 1024

export interface SaltedPassword {
  readonly salt: Buffer
  readonly saltedPassword: Buffer
  readonly iterations: number
}

/** The keys that check a login, and do not allow one. Gives the reason if nobody could log in. */
export function storedCredentialOf(
  mechanism: ScramMechanism,
  { salt, saltedPassword, iterations }: SaltedPassword,
): StoredScramCredential | string {
  const { keyBytes } = SCRAM_MECHANISMS[mechanism]
  if (salt.length === 0 || salt.length > MAX_SALT_BYTES) {
    return `A salt has 1 to ${MAX_SALT_BYTES} bytes, not ${salt.length}.`
  }
  if (saltedPassword.length !== keyBytes) {
    return `A salted password for ${mechanism} has ${keyBytes} bytes, not ${saltedPassword.length}.`
  }
  const { storedKey, serverKey } = scramKeys(mechanism, saltedPassword)
  return {
    salt: salt.toString('base64'),
    storedKey: storedKey.toString('base64'),
    serverKey: serverKey.toString('base64'),
    iterations,
  }
}
