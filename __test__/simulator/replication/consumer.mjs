import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { FetchApi, ListOffsetsApi } from '#dist/protocol/generated/apis.js'

import { describeBatch } from '../model/batch.mjs'
import { Route } from './route.mjs'

const LATEST = -1

/** Reads every partition. It is shown only committed batches, and skips none that is not deleted. */
export async function consume(run) {
  const { world } = run
  const { random, checker } = world
  const client = world.client('consumer')
  const route = new Route(world)
  const positions = new Map()

  const poll = async (ledger) => {
    const { topicId, partition } = ledger.name
    const fetchOffset = positions.get(ledger) ?? 0
    const currentLeaderEpoch = ledger.state.leaderEpoch
    const partitions = [{ partition, currentLeaderEpoch, fetchOffset, partitionMaxBytes: 100_000 }]
    const request = { maxWaitMs: 200, minBytes: 1, topics: [{ topicId, partitions }] }
    const leader = route.leaderOf(ledger)
    const answer = (await client.send(leader, FetchApi, 17, request, 1000))?.responses[0]
      .partitions[0]
    const error = answer && errorName(answer.errorCode)
    if (error !== 'NONE') route.forget(ledger)
    else if (ledger.leaders.get(currentLeaderEpoch) !== leader) {
      assert.fail(
        `Broker ${leader} serves ${ledger.title} in another's epoch ${currentLeaderEpoch}`,
      )
    }
    if (error === 'OFFSET_OUT_OF_RANGE') {
      assert.ok(ledger.hasLost || fetchOffset < ledger.deletedOffset, `${ledger.title}: ${error}`)
      positions.set(
        ledger,
        ledger.hasLost ? ledger.deletedOffset : Math.max(fetchOffset, ledger.deletedOffset),
      )
    }
    let offset = fetchOffset
    for (const batch of answer?.records ?? []) {
      if (batch.baseOffset > offset || !(ledger.hasLost || ledger.isCommitted(batch))) {
        assert.fail(
          `Broker ${leader} shows ${describeBatch(batch)} for offset ${offset} of ${ledger.title}, ` +
            `which is committed up to ${ledger.endOffset}`,
        )
      }
      positions.set(ledger, (offset = batch.lastOffset + 1))
    }
  }

  while (!run.isStopping) {
    await poll(random.pick(checker.liveLedgers()))
    await world.sleep(random.below(400))
  }
  for (const ledger of checker.liveLedgers()) {
    const { endOffset, name } = ledger
    const isBehind = () => (positions.get(ledger) ?? 0) < Math.min(endOffset, ledger.endOffset)
    while (world.image.topicById(name.topicId) && isBehind()) await poll(ledger)
  }
}

/** The latest offset never goes backwards, unless a leader of an older epoch is asked. */
export async function watchLatestOffset(run, topic) {
  const { world } = run
  const client = world.client('watcher')
  const ledger = world.ledger(topic, 0)
  for (let latest = 0; !run.isStopping;) {
    // Right after an election, when the high watermark is stale.
    await world.nextMetadata(700)
    await world.sleep(world.random.below(12))
    const { leader, leaderEpoch: currentLeaderEpoch } = ledger.state
    if (leader < 0) continue
    const partitions = [{ partitionIndex: 0, currentLeaderEpoch, timestamp: LATEST }]
    const request = { replicaId: -1, topics: [{ name: topic, partitions }] }
    const answer = (await client.send(leader, ListOffsetsApi, 9, request, 500))?.topics[0]
      .partitions[0]
    if (answer === undefined) continue
    world.reach(`ListOffsets: ${errorName(answer.errorCode)}`)
    if (answer.errorCode !== 0 || ledger.hasLost) continue
    assert.ok(
      answer.offset >= latest,
      `${ledger.title} ended at ${latest}, and now at ${answer.offset}`,
    )
    latest = answer.offset
  }
}
