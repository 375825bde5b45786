// What the brokers' own files and logs must show.

import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** After a batch's base offset. It counts the bytes that follow it. */
const LENGTH_OFFSET = 8
const LENGTH_END = 12

const ZOOKEEPER_ERRORS = /Cannot write the metadata log|ZooKeeper lacks this cluster's metadata/

/** Errors, and lines that are not JSON: a crash, or a warning of Node's. */
export function alarmsIn(output) {
  return output.split('\n').filter((line) => {
    if (!line.startsWith('{')) return line !== ''
    return line.includes('"level":"error"') && !ZOOKEEPER_ERRORS.test(line)
  })
}

/**
 * Says how the replicas of a partition differ, if they do. Each compacts in its own time, so they
 * are compared from where none has.
 */
export function differenceAmong(dataDirs, partition) {
  let logs
  try {
    logs = dataDirs.map((dataDir) => readLog(join(dataDir, partition)))
  } catch (error) {
    if (error.code === 'ENOENT') return `the files of ${partition} keep changing`
    throw error
  }
  const from = Math.max(...logs.map(({ compactedTo }) => compactedTo))
  const tails = logs.map(({ batches }) => batches.filter((batch) => offsetOf(batch) >= from))
  const longest = tails.reduce((a, b) => (b.length > a.length ? b : a))
  const odd = longest.find((batch, index) => tails.some((tail) => !tail[index]?.equals(batch)))
  return odd && `the replicas of ${partition} differ from offset ${offsetOf(odd)}`
}

const offsetOf = (batch) => Number(batch.readBigInt64BE())

function readLog(folder) {
  // A replica gets its folder with its first record.
  const names = existsSync(folder) ? readdirSync(folder).toSorted() : []
  const segments = names.filter((name) => name.endsWith('.log'))
  const bytes = Buffer.concat(segments.map((name) => readFileSync(join(folder, name))))
  const batches = []
  for (let at = 0; at + LENGTH_END <= bytes.length; at += batches.at(-1).length) {
    batches.push(bytes.subarray(at, at + LENGTH_END + bytes.readUInt32BE(at + LENGTH_OFFSET)))
  }
  const marks = names.map((name) => Number(/^compacted-to\.(\d+)$/.exec(name)?.[1] ?? 0))
  return { batches, compactedTo: Math.max(0, ...marks) }
}
