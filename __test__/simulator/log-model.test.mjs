// The simulator proves nothing if its log differs from the real one. So both get the same calls.

import assert from 'node:assert/strict'

import test from 'ava'

import { TopicConfig } from '#dist/config/topic-config.js'
import { copyOffsets } from '#dist/native/job-result.js'
import { errorName } from '#dist/protocol/errors.js'

import { Random } from '../support/random.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { ModelLog, RealLog } from './log-twins.mjs'
import { markerBatch, newBatch } from './model/batch.mjs'
import { show } from './trace.mjs'

const SEEDS = 8
const CALLS = 250
/** Time passes in steps so long that the real clock's own progress makes no difference. */
const STEP_MS = 3_600_000

/** The real log also syncs of its own accord, which only makes it safer than the model. */
const withoutSync = ({ syncedOffset: _synced, ...offsets }) => offsets

const outcomeOf = (job) =>
  job.then(
    (offsets) => offsets && withoutSync(offsets),
    ({ code }) => errorName(code),
  )

function resultOf(call, read) {
  return new Promise((resolve) => {
    call((result) => {
      if (result.errorCode !== 0) return resolve(errorName(result.errorCode))
      resolve({ ...withoutSync(copyOffsets(result)), ...read(result) })
    })
  })
}

const appended = (call) =>
  resultOf(call, ({ baseOffset, lastOffset }) => ({ baseOffset, lastOffset }))

/** Chooses calls: mostly such as a broker makes, and some that are just off. */
class Caller {
  epoch = 0
  coordinatorEpoch = 0
  /** Two with transactions, one without, and one that writes only through a coordinator. */
  ids = [1n, 2n, 3n, 4n]
  hasCutProducer = false

  constructor(random, model, topicConfig) {
    Object.assign(this, { random, model, topicConfig })
  }

  near(number) {
    return this.random.chance(0.1) ? Math.max(0, number + this.random.below(5) - 2) : number
  }

  /**
   * If a cut takes all of a producer's batches, the model forgets it, and the real log may remember
   * what is due until a crash. So another takes its place.
   */
  replaceCutProducers(before) {
    const { producers, batches } = this.model.state
    const cut = before.slice(batches.length)
    const isGone = (id) =>
      !producers.byId.get(id)?.batches.length && cut.some(({ producerId }) => producerId === id)
    this.hasCutProducer ||= this.ids.some(isGone)
    this.ids = this.ids.map((id) => (isGone(id) ? id + 4n : id))
  }

  offset() {
    const { startOffset, endOffset } = this.model.state
    const within = startOffset + this.random.below(endOffset - startOffset + 1)
    return this.near(this.random.pick([within, Math.max(startOffset, endOffset - 2), startOffset]))
  }

  batch() {
    const { random, model } = this
    const producerId = random.pick([-1n, ...this.ids.slice(0, 3)])
    const known = model.state.producers.byId.get(producerId)
    const sent = random.pick(known?.batches ?? [])
    if (sent && random.chance(0.2)) return newBatch(sent)
    const numbering = producerId > 0n && {
      producerId,
      producerEpoch: this.near(known?.epoch ?? 0),
      baseSequence: known || !this.hasCutProducer ? this.near(known?.nextSequence ?? 0) : 0,
      isTransactional: producerId !== this.ids[2],
    }
    return newBatch({ records: this.records(), timestampMs: model.disk.wallMs(), ...numbering })
  }

  records() {
    const record = { key: Buffer.from('k'), value: Buffer.from('value') }
    return Array.from({ length: 1 + this.random.below(3) }, () => record)
  }

  marker(producerId = this.ids[this.random.pick([0, 1, 3])]) {
    const { random } = this
    const epoch = this.model.state.producers.byId.get(producerId)?.epoch ?? 0
    if (random.chance(0.2)) this.coordinatorEpoch++
    return {
      producerId,
      producerEpoch: this.near(epoch + random.below(2)),
      coordinatorEpoch: this.near(this.coordinatorEpoch),
      isCommit: random.chance(0.5),
      transactionVersion: random.pick([1, 2]),
    }
  }

  verification() {
    const verifiedFromOffset = this.random.pick([this.offset(), this.model.state.endOffset])
    const coordinatorEpoch = this.near(this.coordinatorEpoch)
    return { verifiedFromOffset, transactionVersion: this.random.pick([1, 2]), coordinatorEpoch }
  }

  /** One that some leader could have stored next. */
  leadersBatch() {
    const { state, disk } = this.model
    const batch = this.random.chance(0.2) ? markerBatch(this.marker(), disk.wallMs()) : this.batch()
    const verification = { verifiedFromOffset: state.endOffset, coordinatorEpoch: Infinity }
    try {
      if (state.producers.check(batch, verification, true)) return this.leadersBatch()
    } catch {
      return this.leadersBatch()
    }
    const isEarly = state.endOffset > 0 && this.random.chance(state.batches.length > 0 ? 0.05 : 0.5)
    batch.baseOffset = state.endOffset - Number(isEarly)
    batch.lastOffset = batch.baseOffset + batch.records.length - 1
    batch.leaderEpoch = this.near(this.random.pick([Math.max(state.lastEpoch, 0), this.epoch]))
    return batch
  }
}

/** Each gives its arguments, and the call to make on either twin. */
const CALLS_BY_NAME = {
  lead(caller) {
    const epoch = caller.near(++caller.epoch)
    return [epoch, ({ log }) => outcomeOf(log.becomeLeader(epoch))]
  },
  follow(caller) {
    const epoch = caller.near(++caller.epoch)
    return [epoch, ({ log }) => outcomeOf(log.becomeFollower(epoch))]
  },
  produce(caller, epoch) {
    const batch = caller.batch()
    const verification =
      batch.isTransactional && caller.random.chance(0.95) ? caller.verification() : undefined
    const call = (twin) =>
      appended((done) =>
        twin.withProduced(batch, (frame, records) =>
          twin.log.append({ frame, zstdAllowed: true }, records, epoch, done, verification),
        ),
      )
    return [{ ...batch, verification }, call]
  },
  mark(caller, epoch) {
    const marker = caller.marker()
    return [marker, ({ log }) => appended((done) => log.appendMarker(marker, epoch, done))]
  },
  store(caller, epoch) {
    const records = caller.records()
    const { producerId, producerEpoch } = caller.marker(caller.ids[3])
    const producer = caller.random.pick([
      undefined,
      { producerId, producerEpoch, ...caller.verification() },
    ])
    return [
      producer,
      ({ log }) => appended((done) => log.appendRecords(records, epoch, done, producer)),
    ]
  },
  replicate(caller, epoch) {
    const batch = caller.leadersBatch()
    const call = (twin) =>
      resultOf(
        (done) =>
          twin.withFetched([batch], (frame, records) =>
            twin.log.appendReplicated(frame, records, epoch, done),
          ),
        () => ({}),
      )
    return [batch, call]
  },
  commit(caller, epoch) {
    const offset = caller.random.pick([caller.offset(), caller.model.state.endOffset + 1])
    return [offset, ({ log }) => log.setHighWatermark(epoch, offset)]
  },
  read(caller, epoch) {
    const { random } = caller
    const bounds = {
      offset: caller.offset(),
      maxBytes: random.pick([1, 1_000_000, 1_000_000]),
      minOneBatch: random.chance(0.8),
      isolation: random.pick(['highWatermark', 'lastStable', 'logEnd']),
    }
    const describe = (log, result) => {
      const range = result.range()
      // The real log may name some that begin after the range.
      const aborted = result
        .abortedTransactions()
        .filter(({ firstOffset }) => firstOffset <= bounds.offset)
      log.releaseRange(range)
      return { bytes: range.length, stopped: result.stoppedAtSegmentEnd, aborted }
    }
    const call = ({ log }) =>
      resultOf(
        (done) => log.read(bounds, epoch, done),
        (result) => describe(log, result),
      )
    return [bounds, call]
  },
  load(caller) {
    const offset = caller.model.state.batchAt(caller.offset())?.baseOffset ?? 0
    return [offset, ({ log }) => log.readRecords(offset, 200).catch(({ code }) => errorName(code))]
  },
  /**
   * A cut that takes a marker opens its transaction again. The model does that even if its records
   * are deleted, and the real log does not, so such a cut is left out.
   */
  truncate(caller, epoch) {
    const { batches, startOffset } = caller.model.state
    const hasDeleted = batches.some(
      (batch) => batch.isTransactional && batch.baseOffset < startOffset,
    )
    const lastMarker = hasDeleted ? batches.findLast(({ marker }) => marker) : undefined
    let offset = caller.offset()
    if (offset >= startOffset && offset <= lastMarker?.baseOffset)
      offset = lastMarker.baseOffset + 1
    return [offset, ({ log }) => outcomeOf(log.truncate(epoch, offset))]
  },
  restartAt(caller, epoch) {
    const offset = caller.random.below(30)
    return [offset, ({ log }) => outcomeOf(log.restartAt(epoch, offset))]
  },
  deleteRecords(caller, epoch) {
    const offset = caller.offset()
    return [offset, ({ log }) => outcomeOf(log.deleteRecords(epoch, offset))]
  },
  retention: () => [null, ({ log }) => outcomeOf(log.enforceRetention())],
  sync: () => [null, ({ log }) => resultOf((done) => log.sync(done), copyOffsets)],
  wait: () => [null, (twin) => twin.advanceClock(STEP_MS)],
  /**
   * Until the high watermark is back, the real log's last stable offset depends on when it made its
   * last checkpoint. The model takes the lowest that it can be.
   */
  restart({ random, topicConfig, model }) {
    const isClean = random.chance(0.5)
    const { highWatermark, lastEpoch } = model.state
    const epoch = Math.max(lastEpoch, 0)
    const call = async (twin) => {
      twin.close(isClean)
      await twin.open(topicConfig)
      const { firstUnstableOffset: _first, ...offsets } = await twin.log.becomeFollower(epoch)
      twin.log.setHighWatermark(epoch, highWatermark)
      return offsets
    }
    return [{ isClean }, call]
  },
}

const weighted = (weights) =>
  Object.entries(weights).flatMap(([name, count]) => Array(count).fill(name))
const EITHER = {
  lead: 2,
  follow: 2,
  commit: 6,
  deleteRecords: 1,
  retention: 2,
  sync: 1,
  wait: 4,
  restart: 1,
  load: 1,
}
const AS_LEADER = weighted({
  ...EITHER,
  produce: 16,
  mark: 5,
  store: 2,
  read: 10,
  truncate: 1,
  replicate: 1,
})
const AS_FOLLOWER = weighted({
  ...EITHER,
  replicate: 16,
  truncate: 4,
  restartAt: 1,
  produce: 1,
  read: 1,
})

function stateOf({ log }, { epoch, model }) {
  const upTo = (last, ask) => Array.from({ length: last + 3 }, (_, at) => ask(at - 1))
  return {
    startOffset: log.startOffset,
    highWatermark: log.setHighWatermark(-1, 0),
    firstUnstableOffset: log.firstUnstableOffset,
    sizeBytes: log.sizeBytes,
    isRetentionDue: log.isRetentionDue,
    epochs: upTo(model.state.endOffset, (offset) => log.epochOfOffset(offset)),
    epochEnds: upTo(epoch, (leaderEpoch) => log.endOfEpoch(leaderEpoch)),
  }
}

async function compare(t, seed, outcomes) {
  const random = new Random(seed)
  const [real, model] = [new RealLog(scratchFolder(t)), new ModelLog(random)]
  t.teardown(() => real.close(false))
  const topicConfig = TopicConfig.resolve(real.config, {
    'segment.ms': String(STEP_MS / 2),
    ...random.pick([{ 'retention.ms': String(2.5 * STEP_MS) }, { 'retention.bytes': '500' }]),
  })
  await Promise.all([real.open(topicConfig), model.open(topicConfig)])
  const caller = new Caller(random, model, topicConfig)
  const history = []
  for (let left = CALLS; left > 0; left--) {
    const { leaderEpoch, isLeader } = model.state
    const needsRole = leaderEpoch === undefined && random.chance(0.8)
    const name = random.pick(needsRole ? ['lead', 'follow'] : isLeader ? AS_LEADER : AS_FOLLOWER)
    const epoch = caller.near(leaderEpoch ?? 0)
    const [details, call] = CALLS_BY_NAME[name](caller, epoch)
    const batches = [...model.state.batches]
    const found = { outcome: await call(model), state: stateOf(model, caller) }
    const expected = { outcome: await call(real), state: stateOf(real, caller) }
    caller.replaceCutProducers(batches)
    history.push(`${name} in epoch ${epoch}: ${show(details)} -> ${show(expected.outcome)}`)
    outcomes.add(typeof found.outcome === 'string' ? found.outcome : name)
    try {
      assert.deepEqual(found, expected)
    } catch (error) {
      t.log(`Seed ${seed}`, history.slice(-30).join('\n'))
      throw error
    }
  }
  real.close(false)
}

test('the model of the log answers every call as the real log does', async (t) => {
  const outcomes = new Set()
  for (let seed = 1; seed <= SEEDS; seed++) await compare(t, seed, outcomes)
  const refusals = [
    'FENCED_LEADER_EPOCH',
    'INVALID_PRODUCER_EPOCH',
    'INVALID_RECORD',
    'INVALID_TXN_STATE',
    'NOT_LEADER_OR_FOLLOWER',
    'OFFSET_OUT_OF_RANGE',
    'OUT_OF_ORDER_SEQUENCE_NUMBER',
    'TRANSACTION_COORDINATOR_FENCED',
    'UNKNOWN_LEADER_EPOCH',
  ]
  const missed = [...Object.keys(CALLS_BY_NAME), ...refusals].filter((name) => !outcomes.has(name))
  t.deepEqual(missed, [])
})
