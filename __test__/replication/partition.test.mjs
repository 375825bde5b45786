// These drive a Partition directly, through changes and orders that a socket cannot bring about.

import { ACKS_ALL } from '#dist/protocol/field-values.js'
import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { TopicConfig } from '#dist/config/topic-config.js'
import { ErrorCode, errorName } from '#dist/protocol/errors.js'
import { DelayedProduce } from '#dist/replication/delayed-produce.js'
import { Traffic } from '#dist/metrics/traffic.js'
import { Partition } from '#dist/replication/partition.js'
import { Purgatory } from '#dist/replication/purgatory.js'
import { SystemClock } from '#dist/time/system-clock.js'

class LogStandIn {
  logStartOffset = 0
  logEndOffset = 0
  syncedOffset = 0
  highWatermark = 0
  firstUnstableOffset = -1

  becomeLeader() {
    return Promise.resolve(this)
  }

  setHighWatermark(_epoch, offset) {
    return (this.highWatermark = offset)
  }

  append(_source, _records, _epoch, done) {
    done({ errorCode: 0, writeEndOffset: ++this.logEndOffset, ...this.nextResult })
  }

  sync(done) {
    this.endSync = done
  }
}

async function leaderWith(t, isr, overrides = {}) {
  const clock = new SystemClock((error) => t.fail(error.message))
  t.teardown(() => clock.stop())
  const purgatory = new Purgatory(clock, () => queueMicrotask(() => purgatory.resumeReady()))
  const config = TopicConfig.resolve(BrokerConfig.from({}), overrides)
  const partition = new Partition({ traffic: new Traffic() }, new LogStandIn(), config, {
    nodeId: 1,
    clock,
    purgatory,
    eligibleEpochOf: () => 0,
  })
  const become = (change) =>
    partition.lead({ leader: 1, leaderEpoch: 0, replicas: [1, 2], isr, ...change })
  await become({})
  const produce = () =>
    new Promise((resolve) => {
      partition.append({}, {}, () => {})
      let errorCode = 0
      const fail = (code) => (errorCode = code)
      const batch = {
        partition,
        leaderEpoch: 0,
        failedSyncs: 0,
        lastOffset: 0,
        acks: ACKS_ALL,
        fail,
      }
      new DelayedProduce([batch], () => resolve(errorName(errorCode))).start(purgatory, 60_000)
    })
  return { partition, become, produce }
}

test('acks=all waits for every in-sync replica, until the ISR shrinks', async (t) => {
  const { partition, become, produce } = await leaderWith(t, [1, 2])
  const outcome = produce()
  t.is(partition.highWatermark, 0)
  await become({ isr: [1], partitionEpoch: 1 })
  t.is(await outcome, 'NONE')
  t.is(partition.log.highWatermark, 1)
})

test('the high watermark stands still below min.insync.replicas', async (t) => {
  const { partition, produce } = await leaderWith(t, [1], { 'min.insync.replicas': '2' })
  t.is(await produce(), 'NOT_ENOUGH_REPLICAS_AFTER_APPEND')
  t.like(partition, { hasMinIsr: false, logEndOffset: 1, highWatermark: 0 })
})

test('min.insync.replicas asks for no more replicas than there are, less those being added', async (t) => {
  const { become, produce } = await leaderWith(t, [1], { 'min.insync.replicas': '3' })
  await become({ replicas: [1, 2], adding: [2], partitionEpoch: 1 })
  t.is(await produce(), 'NONE')
})

test('a waiting produce fails when its epoch ends, even if this broker leads the next', async (t) => {
  const { become, produce } = await leaderWith(t, [1, 2])
  const outcome = produce()
  await become({ leaderEpoch: 2, isr: [1] })
  t.is(await outcome, 'NOT_LEADER_OR_FOLLOWER')
})

test('a sync does not acknowledge an append whose own result has yet to arrive', async (t) => {
  const { partition, produce } = await leaderWith(t, [1])
  partition.log.nextResult = { syncDue: true, syncedOffset: 0 }
  const outcome = produce()
  partition.log.endSync({ errorCode: 0, syncedOffset: 1, logEndOffset: 2 })
  t.is(await outcome, 'NONE')
  t.like(partition, { highWatermark: 1, durableOffset: 1 })
})

test('a produce that waits for a sync fails with it', async (t) => {
  const { partition, produce } = await leaderWith(t, [1])
  partition.log.nextResult = { syncDue: true, syncedOffset: 0 }
  const outcome = produce()
  partition.log.endSync({ errorCode: ErrorCode.KAFKA_STORAGE_ERROR })
  t.is(await outcome, 'KAFKA_STORAGE_ERROR')
  t.is(partition.highWatermark, 0)
})
