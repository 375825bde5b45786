// A fixture is one JSON file: `facts` (the ids that were drawn at random), the `files` of a data
// folder and, for a cluster's member, ZooKeeper's `nodes`. Each content is deflated, in base64.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { deflateSync, inflateSync } from 'node:zlib'

import { filesIn } from '../support/scratch-folder.mjs'

export const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url))

const ENDINGS = ['stopped', 'killed']

const mapValues = (object, change) =>
  object && Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]))

/** The releases that have left fixtures, the oldest first. */
export function releases() {
  return readdirSync(FIXTURES).toSorted(new Intl.Collator('en', { numeric: true }).compare)
}

/** The name of each, for the `store` 'embedded' or 'zookeeper'. */
export function fixturesOf(store) {
  return releases().flatMap((release) => ENDINGS.map((ending) => `${release}/${store}-${ending}`))
}

export function loadFixture(name) {
  const { facts, files, nodes } = JSON.parse(readFileSync(join(FIXTURES, `${name}.json`), 'utf8'))
  const unpack = (text) => inflateSync(Buffer.from(text, 'base64'))
  return { facts, files: mapValues(files, unpack), nodes: mapValues(nodes, unpack) }
}

export function saveFixture(name, { facts, files, nodes }) {
  const pack = (bytes) => deflateSync(bytes, { level: 9 }).toString('base64')
  const packed = { facts, files: mapValues(files, pack), nodes: mapValues(nodes, pack) }
  writeFiles(FIXTURES, { [`${name}.json`]: `${JSON.stringify(packed, null, 2)}\n` })
}

/** A fixture has no entries for folders. */
export function plainFilesIn(folder) {
  return Object.fromEntries(Object.entries(filesIn(folder)).filter(([, it]) => Buffer.isBuffer(it)))
}

export function writeFiles(folder, files) {
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), bytes)
  }
}
