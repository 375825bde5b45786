import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { ProduceApi } from '#dist/protocol/generated/apis.js'

import { batchAt, describeBatch, newBatch } from '../model/batch.mjs'
import { Route } from './route.mjs'

const RETRIABLE = new Set([
  'KAFKA_STORAGE_ERROR',
  'NOT_ENOUGH_REPLICAS',
  'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  'NOT_LEADER_OR_FOLLOWER',
  'REQUEST_TIMED_OUT',
  'UNKNOWN_TOPIC_ID',
  'UNKNOWN_TOPIC_OR_PARTITION',
])

/**
 * With a producer id, it uses acks=all and resends each batch until that is acknowledged. Without,
 * it uses acks=1, which leaves tails that a new leader lacks. It ends with a write to every partition.
 */
export async function produce(run, producerId) {
  const { world } = run
  const { random, checker } = world
  const client = Object.assign(world.client(`producer-${producerId ?? 0}`), { mayRepeat: true })
  const route = new Route(world)
  const gapMs = random.pick([100, 300, 1500])
  const timeoutMs = random.pick([300, 2000])
  const streams = new Map()

  /** Gives whether the batch was acknowledged. */
  const attempt = async (ledger) => {
    if (!streams.has(ledger)) streams.set(ledger, { producerEpoch: 0, baseSequence: 0 })
    const stream = streams.get(ledger)
    const records = Array.from({ length: 1 + random.below(3) }, () => ({ value: 'value' }))
    const numbering = producerId === undefined ? {} : { producerId, ...stream }
    const batch = (stream.batch ??= newBatch({
      records,
      timestampMs: world.wallMs(),
      ...numbering,
    }))
    const { topicId, partition: index } = ledger.name
    const request = {
      acks: producerId === undefined ? 1 : -1,
      timeoutMs,
      topicData: [{ topicId, partitionData: [{ index, records: batch }] }],
    }
    const leader = route.leaderOf(ledger)
    const response = await client.send(leader, ProduceApi, 13, request, timeoutMs + 500)
    const answer = response?.responses[0].partitionResponses[0]
    const error = answer === undefined ? 'REQUEST_TIMED_OUT' : errorName(answer.errorCode)
    world.reach(`Produce: ${error}`)
    if (error === 'NONE') {
      if (producerId !== undefined) checkAcknowledged(ledger, batch, answer.baseOffset, leader)
      stream.baseSequence += batch.records.length
      stream.batch = undefined
      return true
    }
    route.forget(ledger)
    if (RETRIABLE.has(error)) return false
    // The log has lost this producer's batches, or a copy of an old one has found it forgotten.
    const isExcused = ledger.hasLost || ledger.deletedOffset > 0
    assert.ok(isExcused && error === 'OUT_OF_ORDER_SEQUENCE_NUMBER', `${ledger.title}: ${error}`)
    streams.set(ledger, { producerEpoch: stream.producerEpoch + 1, baseSequence: 0 })
    return false
  }

  while (!run.isStopping) {
    const ledger = random.pick(checker.liveLedgers())
    if (!run.isInLull || streams.get(ledger)?.batch) await attempt(ledger)
    await world.sleep(random.below(random.chance(0.3) ? 3 : gapMs))
  }
  for (const ledger of checker.liveLedgers()) {
    while (world.image.topicById(ledger.name.topicId) && !(await attempt(ledger))) {
      await world.sleep(100)
    }
  }
}

function checkAcknowledged(ledger, batch, offset, brokerId) {
  const stored = batchAt(ledger.committed, offset)
  if (ledger.hasLost || (stored?.records === batch.records && stored.baseOffset === offset)) return
  assert.fail(
    `Broker ${brokerId} acknowledges offset ${offset} of ${ledger.title}, where ` +
      (stored ? `another batch is committed: ${describeBatch(stored)}` : 'nothing is committed'),
  )
}
