import { randomUUID } from 'node:crypto'

export const UUID_BYTES = 16

/** Kafka's "no id". Like every uuid here, it is 16 bytes in base64url. */
export const ZERO_UUID = 'AAAAAAAAAAAAAAAAAAAAAA'

/** Never starts with a dash, which a command line would take for an option. */
export function randomUuid(): string {
  for (;;) {
    const uuid = Buffer.from(randomUUID().replaceAll('-', ''), 'hex').toString('base64url')
    if (!uuid.startsWith('-')) return uuid
  }
}
