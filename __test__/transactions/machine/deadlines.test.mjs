import test from 'ava'

import {
  Coordinator,
  EXPIRATION_MS,
  granted,
  LAST_EPOCH,
  later,
  TIMEOUT_MS,
} from './coordinator.mjs'

const DAY_MS = 24 * 60 * 60 * 1000

function withOpenTransaction(settings) {
  const c = new Coordinator(settings)
  const producer = c.producer()
  c.advance(2 * TIMEOUT_MS)
  c.add(producer)
  return { c, producer }
}

function timesOutAfter(t, c, ms) {
  c.advance(ms - 1)
  t.is(c.status(), 'Ongoing')
  c.advance(1)
  t.is(c.status(), 'PrepareAbort')
}

test('a transaction times out from its first partition, and is aborted with a higher epoch', (t) => {
  const { c, producer } = withOpenTransaction()
  c.advance(1000)
  c.add(producer, { t: [1] })
  timesOutAfter(t, c, TIMEOUT_MS - 1000)
  t.like(c.writeMarkers(), [{ producerEpoch: 1, isCommit: false, transactionVersion: 2 }])
  t.regex(c.notes.at(-1), /"id" is aborted: .* 60000 ms/)
})

test('a producer that timed out cannot commit, but can abort or bump and go on', (t) => {
  const { c, producer } = withOpenTransaction()
  c.advance(TIMEOUT_MS)
  c.writeMarkers()
  t.is(c.commit(producer, 4).error, 'PRODUCER_FENCED')
  t.is(c.commit(producer, 5).error, 'PRODUCER_FENCED')
  t.like(c.abort(producer, 5), granted(later(producer)))
  t.like(c.init(producer), granted(later(producer)))
})

test('below level 2 a producer that timed out is fenced for good', (t) => {
  const { c, producer } = withOpenTransaction({ transactionVersion: 1 })
  c.advance(TIMEOUT_MS)
  t.like(c.writeMarkers(), [{ producerEpoch: 1, transactionVersion: 0 }])
  t.is(c.init(producer).error, 'PRODUCER_FENCED')
})

test("an ended transaction's timeout touches neither its markers nor the next", (t) => {
  const { c, producer } = withOpenTransaction()
  c.commit(producer, 4)
  c.advance(2 * TIMEOUT_MS)
  t.like(c.writeMarkers(), [{ isCommit: true }])
  c.add(producer)
  timesOutAfter(t, c, TIMEOUT_MS)
})

test('a step of the wall clock does not move a timeout', (t) => {
  for (const stepMs of [-DAY_MS, DAY_MS]) {
    const { c } = withOpenTransaction()
    c.wallMs += stepMs
    timesOutAfter(t, c, TIMEOUT_MS)
  }
})

test('a new coordinator grants only the rest of a timeout', (t) => {
  const { c } = withOpenTransaction()
  c.advance(20_000)
  c.failOver()
  timesOutAfter(t, c, TIMEOUT_MS - 20_000)
})

test('a transaction from the future times out, however often its coordinator changes', (t) => {
  const { c } = withOpenTransaction()
  c.wallMs -= DAY_MS
  c.failOver()
  c.advance(TIMEOUT_MS / 2)
  c.failOver()
  timesOutAfter(t, c, TIMEOUT_MS / 2)
})

test('a timeout at the last epoch comes again until there is a producer id', (t) => {
  const c = new Coordinator()
  const producer = c.producerAt(LAST_EPOCH)
  c.add(producer)
  c.hasProducerIds = false
  c.advance(TIMEOUT_MS)
  c.hasProducerIds = true
  timesOutAfter(t, c, 1000)
  c.writeMarkers()
  t.like(c.init(producer), granted({ producerId: 101n, producerEpoch: 0 }))
})

test('an id expires once it has been idle for long enough, counted across coordinators', (t) => {
  const c = new Coordinator()
  const [busy, idle] = [c.producer('busy'), c.producer('idle')]
  c.advance(DAY_MS)
  c.abort(busy, 5)
  c.failOver()
  c.advance(EXPIRATION_MS - DAY_MS - 1)
  t.is(c.status('idle'), 'Empty')
  c.advance(1)
  t.deepEqual(
    [c.status('idle'), c.status('busy'), c.log.at(-1).value],
    [undefined, 'CompleteAbort', null],
  )
  c.failOver()
  t.is(c.add(idle).error, 'INVALID_PRODUCER_ID_MAPPING')
  c.advance(DAY_MS)
  t.is(c.shard.state.idBytes, 0)
})

test('an id with an unfinished transaction never expires', (t) => {
  const c = new Coordinator({ idExpirationMs: 1000 })
  c.add(c.producer())
  timesOutAfter(t, c, TIMEOUT_MS)
  c.advance(DAY_MS)
  c.writeMarkers()
  c.advance(999)
  t.is(c.status(), 'CompleteAbort')
  c.advance(1)
  t.is(c.status(), undefined)
})

test('many ids expire over several turns', (t) => {
  const c = new Coordinator()
  for (let index = 0; index < 300; index++) c.producer(`id${index}`)
  c.advance(EXPIRATION_MS)
  t.is(c.shard.state.transactions.size, 100)
  c.advance(1)
  t.is(c.shard.state.transactions.size, 0)
})
