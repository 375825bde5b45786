import { crc32 } from 'node:zlib'
import { StoreError } from './metadata-store.js'

/** Covers the layout of the nodes in ZooKeeper, what each holds, and the snapshot on disk. */
export const FORMAT_VERSION = 1

/** The one part that every later format keeps. It is text, so that ZooKeeper's client can show it. */
const PREFIX = /^klamm ([0-9a-f]{8}) (\d{1,9}) /
const MAX_PREFIX_BYTES = 25

/** The checksum covers the value's name too, so that a sound value in the wrong place does not pass. */
export function seal(name: string, payload: Uint8Array | string, version = FORMAT_VERSION): Buffer {
  const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload
  return Buffer.concat([Buffer.from(`klamm ${checksum(name, version, bytes)} ${version} `), bytes])
}

export function unseal(name: string, value: Buffer): Buffer {
  const [prefix = '', stored, version] =
    PREFIX.exec(value.toString('latin1', 0, MAX_PREFIX_BYTES)) ?? []
  const payload = value.subarray(prefix.length)
  if (stored !== checksum(name, Number(version), payload)) {
    throw new StoreError('damaged', `${name} fails its checksum`)
  }
  checkFormat(name, Number(version))
  return payload
}

export function checkFormat(name: string, version: number): void {
  if (version <= FORMAT_VERSION) return
  throw new StoreError(
    'newer-format',
    `${name} has format ${version}, and this release reads up to format ${FORMAT_VERSION}`,
  )
}

/** A line of JSON, and the bytes that it describes. */
export function withHeader(header: object, data: Uint8Array = new Uint8Array()): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), data])
}

/** Only for a payload that has passed its checksum. */
export function splitHeader(payload: Buffer): [json: string, data: Buffer] {
  const end = payload.indexOf('\n')
  return [payload.toString('utf8', 0, end), payload.subarray(end + 1)]
}

function checksum(name: string, version: number, payload: Uint8Array): string {
  const start = crc32(`${name} ${version} `)
  // For a buffer without memory, zlib gives its initial value instead.
  return (payload.length > 0 ? crc32(payload, start) : start).toString(16).padStart(8, '0')
}
