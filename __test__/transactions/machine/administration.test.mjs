import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import { keepMatching, parseListFilter } from '#dist/transactions/list-filter.js'

import { Coordinator, TIMEOUT_MS } from './coordinator.mjs'

const parse = (fields) =>
  parseListFilter({
    stateFilters: [],
    producerIdFilters: [],
    durationFilter: -1,
    transactionalIdPattern: null,
    ...fields,
  })

function list(c, fields) {
  const call = { version: 2, now: c.now, token: {} }
  return c.shard.listTransactions(parse(fields).filter, call).replies[0].response
}

test('an id is described, or said to be unknown', (t) => {
  const c = new Coordinator()
  c.producer()
  t.deepEqual(c.describe(), {
    error: 'NONE',
    errorCode: 0,
    transactionalId: 'id',
    transactionState: 'Empty',
    transactionTimeoutMs: TIMEOUT_MS,
    transactionStartTimeMs: -1,
    producerId: 100n,
    producerEpoch: 0,
    topics: [],
  })
  t.like(c.describe('x'), { error: 'TRANSACTIONAL_ID_NOT_FOUND', transactionalId: 'x' })
  t.is(c.describe('').error, 'INVALID_REQUEST')
})

test('a list holds what passes every filter', (t) => {
  const c = new Coordinator()
  c.add(c.producer('pay-old'))
  c.advance(1000)
  c.add(c.producer('pay-new'))
  c.producer('empty')
  const ids = (fields) => list(c, fields).map(({ transactionalId }) => transactionalId)
  t.deepEqual(list(c, { producerIdFilters: [102n, 7n] }), [
    { transactionalId: 'empty', producerId: 102n, transactionState: 'Empty' },
  ])
  t.deepEqual(ids({ transactionalIdPattern: '' }), ['pay-old', 'pay-new', 'empty'])
  t.deepEqual(ids({ stateFilters: ['Ongoing', 'Dead'] }), ['pay-old', 'pay-new'])
  t.deepEqual(ids({ stateFilters: ['ongoing'] }), [])
  t.deepEqual(ids({ stateFilters: ['Ongoing'], durationFilter: 999 }), ['pay-old'])
  t.deepEqual(ids({ stateFilters: ['Ongoing'], durationFilter: 1000 }), [])
})

test('a slow pattern pauses for other requests, and ends when its client leaves', async (t) => {
  const items = ['pay-old', 'pay-new', 'pay'].map((transactionalId) => ({ transactionalId }))
  const { regex } = parse({ transactionalIdPattern: 'pay|.*new' })
  const leaving = new AbortController()
  let nowMs = 0
  let pauses = 0
  const clock = {
    monotonicMs: () => (nowMs += 10),
    after: (_delayMs, resume) => (pauses++, queueMicrotask(resume)),
  }
  t.deepEqual(await keepMatching(items, regex, clock, leaving.signal), items.slice(1))
  t.is(pauses, 3)
  const abandoned = keepMatching(items, regex, clock, leaving.signal)
  leaving.abort(new Error('gone'))
  await t.throwsAsync(abandoned, { message: 'gone' })
  t.is(pauses, 4)
})

test('unknown states are named, and a bad pattern is refused', (t) => {
  const stateFilters = ['ongoing', 'Ongoing', 'PrepareEpochFence', 'ongoing']
  t.deepEqual(parse({ stateFilters }).unknownStateFilters, ['ongoing'])
  t.throws(() => parse({ transactionalIdPattern: '(' }), {
    code: ErrorCode.INVALID_REGULAR_EXPRESSION,
    message: /^TransactionalIdPattern/,
  })
})
