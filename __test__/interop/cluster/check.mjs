// What must hold after any fault.

import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

import { errorName } from '#dist/protocol/errors.js'
import { OffsetFetchApi } from '#dist/protocol/generated/apis.js'

import { ask } from '../../support/ask.mjs'
import { parseBatches } from '../../support/batches.mjs'
import { until } from '../../support/until.mjs'
import { partitionsOn, untilInSync, upBrokers } from './rig.mjs'
import { GROUPS, PARTITIONS, TOPIC } from './traffic.mjs'

const POLL_INTERVAL_MS = 100
const ZOOKEEPER_ERRORS = /Cannot write the metadata log|ZooKeeper lacks this cluster's metadata/

/** Ends the traffic, which has checked each answer, and compares it with what the cluster holds. */
export async function checkNothingLost(t, { cluster, traffic }) {
  await traffic.untilFlowing()
  await traffic.end()
  await untilInSync(cluster)
  const brokers = upBrokers(cluster)

  for (const { topic, partitionIndex, replicaNodes } of await partitionsOn(brokers[0])) {
    const name = `${topic}-${partitionIndex}`
    const replicas = brokers.filter(({ id }) => replicaNodes.includes(id))
    const log = await untilSameLog(replicas, name)
    if (topic !== TOPIC) continue
    const records = parseBatches(log).flatMap((batch) => batch.records)
    const misplaced = records.find(({ key, offset }, n) => offset !== n || `${key}` !== `${n}`)
    t.is(misplaced, undefined, name)
    t.is(records.length, traffic.sent, name)
  }

  const ends = Array.from({ length: PARTITIONS }, () => traffic.sent)
  const expected = Object.fromEntries([
    ...GROUPS.map((group) => [group, ends]),
    ...traffic.marks.map((mark) => [`mark-${mark}`, [mark]]),
  ])
  t.deepEqual(await commitsOf(brokers, Object.keys(expected)), expected)

  for (const { id, output } of cluster.brokers) {
    t.deepEqual(output.split('\n').filter(isAlarming), [], `broker ${id}`)
  }
}

/** A line that is not JSON is a crash, or a warning of Node's. */
function isAlarming(line) {
  if (!line.startsWith('{')) return line !== ''
  return JSON.parse(line).level === 'error' && !ZOOKEEPER_ERRORS.test(line)
}

function storedLog({ dataDir }, name) {
  const folder = join(dataDir, name)
  // A replica gets its folder with its first record.
  if (!existsSync(folder)) return Buffer.alloc(0)
  const segments = readdirSync(folder).filter((file) => file.endsWith('.log'))
  return Buffer.concat(segments.toSorted().map((file) => readFileSync(join(folder, file))))
}

/** A commit that nobody waited for may still be on its way to a follower. */
async function untilSameLog(replicas, name) {
  let logs
  await until(() => {
    logs = replicas.map((broker) => storedLog(broker, name))
    return logs.every((log) => log.equals(logs[0]))
  }, POLL_INTERVAL_MS).catch((cause) => {
    const sizes = logs?.map(({ length }) => length).join(', ')
    throw new Error(`The replicas of ${name} differ, with ${sizes} bytes`, { cause })
  })
  return logs[0]
}

/** Each group's offsets, in the order of the partitions. Only its coordinator will give them. */
async function commitsOf(brokers, groupIds) {
  const commits = new Map()
  const request = { groups: groupIds.map((groupId) => ({ groupId, topics: null })) }
  await until(async () => {
    for (const { address } of brokers) {
      const { groups } = await ask(address, OffsetFetchApi, 8, request)
      for (const { groupId, errorCode, topics } of groups) {
        if (errorCode !== 0) {
          assert.match(errorName(errorCode), /COORDINATOR/)
          continue
        }
        const offsets = []
        for (const { partitionIndex, committedOffset } of topics[0]?.partitions ?? []) {
          offsets[partitionIndex] = committedOffset
        }
        commits.set(groupId, offsets)
      }
    }
    return commits.size === groupIds.length
  }, POLL_INTERVAL_MS)
  return Object.fromEntries(commits)
}
