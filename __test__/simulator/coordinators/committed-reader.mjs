import { FetchApi, OffsetFetchApi } from '#dist/protocol/generated/apis.js'

import { Caller } from './caller.mjs'
import { GROUP, hasLostRecords } from './cluster.mjs'
import { TOPIC } from './transactional-producer.mjs'

const SLOTS = [0, 1]
const READ_COMMITTED = 1

/** Reads records and offsets as a `read_committed` consumer does, and at the end all of them. */
export async function readCommitted(run) {
  const { world, history } = run
  const { random } = world
  const caller = new Caller(world, 'reader')
  const positions = new Map(SLOTS.map((index) => [world.ledger(TOPIC, index), 0]))

  const poll = async (ledger) => {
    const { topicId, partition } = ledger.name
    const partitionMaxBytes = random.pick([200, 100_000, 100_000])
    const partitions = [{ partition, fetchOffset: positions.get(ledger), partitionMaxBytes }]
    const topics = [{ topicId, partitions }]
    const answer = await caller.once(ledger, {
      api: FetchApi,
      version: 17,
      request: { maxWaitMs: 100, minBytes: 1, isolationLevel: READ_COMMITTED, topics },
      part: ({ responses }) => responses[0].partitions[0],
      // A deposed leader may end below what the next has committed.
      expected: ['OFFSET_OUT_OF_RANGE'],
    })
    if (answer.error !== 'NONE') return caller.route.forget(ledger)
    for (const { records } of committedIn(answer)) {
      for (const { value } of records) history.noteRead(value, ledger)
    }
    const last = answer.records.at(-1)
    if (last) positions.set(ledger, last.lastOffset + 1)
    return undefined
  }

  const fetchOffset = async (slot) => {
    const confirmed = history.confirmedOffset(slot)
    const topics = [{ name: TOPIC, partitionIndexes: [slot] }]
    const { error, committedOffset, isCurrent } = await caller.once(run.offsets.ledger, {
      api: OffsetFetchApi,
      version: 8,
      request: { groups: [{ groupId: GROUP, topics }], requireStable: true },
      part: ({ groups: [group] }) => group.topics[0]?.partitions[0] ?? group,
      expected: ['UNSTABLE_OFFSET_COMMIT'],
    })
    const isAnswered = error === 'NONE' && isCurrent
    if (isAnswered) history.noteOffset(slot, committedOffset, confirmed)
    return isAnswered
  }

  while (!run.isOver) {
    if (random.chance(0.7)) await poll(random.pick([...positions.keys()]))
    else await fetchOffset(random.pick(SLOTS))
    await world.sleep(random.below(600))
  }
  for (const ledger of positions.keys()) {
    while (!hasLostRecords(world) && positions.get(ledger) < ledger.endOffset) {
      await poll(ledger)
      await world.sleep(10)
    }
  }
  for (const slot of SLOTS) {
    while (!hasLostRecords(world) && !(await fetchOffset(slot))) await world.sleep(100)
  }
}

/** By the answer's list of aborted transactions, as Kafka's consumer does it. */
function committedIn({ records: batches, abortedTransactions }) {
  const listed = new Set(abortedTransactions)
  const aborting = new Set()
  return batches.filter(({ producerId, lastOffset, marker }) => {
    for (const aborted of listed) {
      if (aborted.firstOffset > lastOffset) continue
      aborting.add(aborted.producerId)
      listed.delete(aborted)
    }
    if (marker?.isCommit === false) aborting.delete(producerId)
    return !marker && !aborting.has(producerId)
  })
}
