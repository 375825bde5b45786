// Reads the version of each format from stored bytes, under its name in docs/formats.md.

import { basename, dirname, extname } from 'node:path'

import { parseBatches } from '../support/batches.mjs'

const REDB_VERSION_AT = 64

/** They have no version of their own. */
const COVERED_BY_FOLDER =
  /^(klamm\.(lock|reserve)|(topic-id|log-start|compacted-to)\..+|\d+\.(time)?index)$/

/** Gives `{ name: 'versions' }`, and throws at a file of a kind that it does not know. */
export function versionsIn(files) {
  const found = new Map()
  for (const [path, bytes] of Object.entries(files)) {
    for (const [name, version] of versionsOf(path, bytes)) {
      found.set(name, new Set(found.get(name)).add(Number(version)))
    }
  }
  return Object.fromEntries([...found].map(([name, all]) => [name, [...all].toSorted().join(', ')]))
}

function* versionsOf(path, bytes) {
  const name = basename(path)
  if (name === 'klamm.json') yield ['Data folder', JSON.parse(bytes).version]
  else if (name === 'klamm.checkpoint') yield ['Checkpoint', bytes.readUInt32BE(4)]
  else if (name === 'klamm.clean-shutdown') yield ['Clean marker', bytes.readUInt32BE(4)]
  else if (extname(name) === '.txnindex') yield ['Aborted-transaction index', bytes.readInt16BE()]
  else if (extname(name) === '.log') yield* versionsOfSegment(dirname(path), bytes)
  else if (name.startsWith('metadata.redb')) yield* versionsOfStore(bytes)
  else if (name === 'metadata.snapshot') yield ['Sealed value', sealedVersion(bytes)]
  else if (!COVERED_BY_FOLDER.test(name)) throw new Error(`The format of ${path} is not listed`)
}

export const sealedVersion = (bytes) => bytes.toString('latin1').split(' ')[2]

function* versionsOfStore(bytes) {
  yield ['Store file', bytes[REDB_VERSION_AT]]
  // A batch is a stored value's payload, so the value's version is the byte before it.
  for (const [, byte, version] of bytes
    .toString('latin1')
    .matchAll(/(.)\{"version":(\d+),"records"/gs)) {
    yield ['Stored value', byte.charCodeAt(0)]
    yield ['Metadata batch', version]
  }
}

function* versionsOfSegment(partition, bytes) {
  for (const { magic, control, records } of parseBatches(bytes)) {
    yield ['Record batch', magic]
    for (const { key, value } of records) {
      if (control) {
        yield ['Transaction marker', key.readInt16BE()]
        yield ['Transaction marker', value.readInt16BE()]
      } else if (partition.startsWith('__') && value !== null) {
        const topic = partition.replace(/-\d+$/, '')
        yield [`\`${topic}\` type ${key.readInt16BE()}`, value.readInt16BE()]
      }
    }
  }
}
