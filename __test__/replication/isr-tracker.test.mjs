import test from 'ava'
import fc from 'fast-check'
import { IsrTracker } from '#dist/replication/leader/isr-tracker.js'

const LAG_MS = 1000

/** Broker 1 leads brokers 2 and 3. */
class Leader {
  nowMs = 0
  fenced = new Set()

  constructor({ isr, logEndOffset = 0, highWatermark = logEndOffset }) {
    Object.assign(this, { logEndOffset, highWatermark })
    const eligibleEpochOf = (id) => (this.fenced.has(id) ? undefined : 7)
    const rules = { nodeId: 1, lagTimeMaxMs: LAG_MS, eligibleEpochOf }
    this.tracker = new IsrTracker(
      { replicas: [1, 2, 3], isr, partitionEpoch: 0 },
      logEndOffset,
      rules,
      0,
    )
  }

  get proposed() {
    return this.tracker.proposal?.map(({ brokerId }) => brokerId)
  }

  append() {
    for (const follower of this.tracker.followers) follower.noteAppend(this.logEndOffset)
    this.logEndOffset++
    this.advance()
  }

  fetch(id, fetchOffset, brokerEpoch = 7) {
    const follower = this.tracker.follower(id)
    follower.link = { session: { brokerEpoch, lastFetchMs: this.nowMs }, noteRecords() {} }
    follower.noteFetch({ fetchOffset }, this.logEndOffset, this.nowMs)
    follower.noteRead(this.logEndOffset, this.nowMs)
    this.tracker.considerJoin(follower, this, this.nowMs)
    this.advance()
  }

  pass(ms) {
    this.nowMs += ms
    this.tracker.review(this, this.nowMs)
    this.advance()
  }

  commit(isr) {
    const { state } = this.tracker
    this.tracker.update({ ...state, isr, partitionEpoch: state.partitionEpoch + 1 }, this.nowMs)
    this.advance()
  }

  advance() {
    const lowest = Math.min(this.logEndOffset, this.tracker.replicatedOffset(this, this.nowMs))
    this.highWatermark = Math.max(this.highWatermark, lowest)
  }
}

test('a follower at a stale high watermark stays out until it reaches the start of the epoch', (t) => {
  const leader = new Leader({ isr: [1, 2], logEndOffset: 10, highWatermark: 5 })
  leader.fetch(3, 5)
  leader.tracker.follower(3).noteCaughtUp(0)
  leader.pass(1)
  t.is(leader.proposed, undefined)
  leader.fetch(3, 10)
  t.deepEqual(leader.proposed, [1, 2, 3])
})

test('a follower that is fenced, or fetches in another life, stays out', (t) => {
  const leader = new Leader({ isr: [1] })
  leader.fenced.add(2)
  leader.fetch(2, 0)
  leader.fetch(3, 0, 8)
  t.is(leader.proposed, undefined)
  leader.fenced.clear()
  leader.pass(1)
  t.deepEqual(leader.proposed, [1, 2])
})

test("an idle follower at the leader's log end stays in sync", (t) => {
  const leader = new Leader({ isr: [1, 2], logEndOffset: 3 })
  leader.fetch(2, 3)
  leader.pass(100 * LAG_MS)
  // Its session has gone on fetching, without naming the partition.
  leader.tracker.follower(2).link.session.lastFetchMs = leader.nowMs
  leader.append()
  leader.pass(LAG_MS)
  t.is(leader.proposed, undefined)
  leader.pass(1)
  t.deepEqual(leader.proposed, [1])
})

test('under steady writes a follower that is always one fetch behind joins, and stays', (t) => {
  const leader = new Leader({ isr: [1], logEndOffset: 1 })
  for (let round = 0; round < 20; round++) {
    leader.append()
    leader.fetch(2, leader.logEndOffset - 1)
    leader.pass(LAG_MS / 4)
    if (leader.proposed) leader.commit(leader.proposed)
  }
  t.like(leader.tracker.state, { isr: [1, 2], partitionEpoch: 1 })
})

test('a follower that is leaving is waited for until the change is committed', (t) => {
  const leader = new Leader({ isr: [1, 2] })
  leader.append()
  leader.pass(LAG_MS + 1)
  t.like(leader, { proposed: [1], highWatermark: 0 })
  leader.commit([1])
  t.like(leader, { proposed: undefined, highWatermark: 1 })
})

test('a refusal after an unanswered request rolls nothing back until the partition epoch moves', (t) => {
  const leader = new Leader({ isr: [1] })
  leader.fetch(2, 0)
  leader.fenced.add(2)
  leader.tracker.noteUnanswered()
  t.true(leader.tracker.noteRefusal())
  leader.append()
  t.like(leader, { proposed: [1], highWatermark: 0 })
  leader.commit([1])
  t.is(leader.highWatermark, 1)
})

test('every member of the committed ISR has all that is below the high watermark', (t) => {
  const step = fc.tuple(fc.nat(8), fc.constantFrom(2, 3), fc.nat(3))
  const run = (steps) => {
    const leader = new Leader({ isr: [1, 2, 3] })
    const ends = { 2: 0, 3: 0 }
    let committed = leader.tracker.state
    const change = (isr) =>
      (committed = { ...committed, isr, partitionEpoch: committed.partitionEpoch + 1 })
    const inFlight = []
    let sent
    const send = () => {
      const { proposal, state } = leader.tracker
      if (sent || !proposal) return
      sent = { proposal, isr: leader.proposed, partitionEpoch: state.partitionEpoch }
      inFlight.push(sent)
    }
    const deliver = (request) => {
      if (request === undefined) return
      const isCurrent = request.partitionEpoch === committed.partitionEpoch
      const isEligible = request.isr.every((id) => !leader.fenced.has(id))
      if (isCurrent && isEligible) change(request.isr)
      if (request !== sent) return
      sent = undefined
      if (isCurrent && !isEligible && leader.tracker.proposal === request.proposal)
        leader.tracker.noteRefusal()
    }
    const timeOut = () => {
      if (sent && leader.tracker.proposal === sent.proposal) leader.tracker.noteUnanswered()
      sent = undefined
    }
    const toggleFence = (id) => {
      if (leader.fenced.delete(id)) return
      leader.fenced.add(id)
      if (committed.isr.includes(id)) change(committed.isr.filter((member) => member !== id))
    }
    for (const [kind, id, amount] of steps) {
      const actions = [
        () => leader.append(),
        () => leader.fetch(id, (ends[id] = Math.min(leader.logEndOffset, ends[id] + 2 * amount))),
        () => leader.pass((amount * LAG_MS) / 2),
        send,
        () => deliver(inFlight.splice(amount, 1)[0]),
        () => deliver(inFlight.pop()),
        timeOut,
        () => leader.tracker.update(committed, leader.nowMs),
        () => toggleFence(id),
      ]
      actions[kind]()
      if (committed.isr.some((member) => ends[member] < leader.highWatermark)) return false
    }
    return true
  }
  const steps = fc.array(step, { maxLength: 300, size: 'max' })
  t.notThrows(() => fc.assert(fc.property(steps, run), { seed: 5, numRuns: 2000 }))
})
