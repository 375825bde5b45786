import test from 'ava'

import { Coordinator, granted, LAST_EPOCH, later } from './coordinator.mjs'

const refused = (error) => ({ error, producerId: -1n, producerEpoch: -1 })

test('each new instance gets the next epoch of one producer id', (t) => {
  const c = new Coordinator()
  t.like(c.init(), granted({ producerId: 100n, producerEpoch: 0 }))
  c.failOver()
  t.like(c.init(), granted({ producerId: 100n, producerEpoch: 1 }))
  t.like(c.init({ transactionalId: 'other' }), granted({ producerId: 101n, producerEpoch: 0 }))
})

test('a bad request is refused and stores nothing', (t) => {
  const c = new Coordinator()
  for (const transactionTimeoutMs of [-1, 0, 900_001]) {
    t.like(c.init({ transactionTimeoutMs }), refused('INVALID_TRANSACTION_TIMEOUT'))
  }
  for (const fields of [{ transactionalId: '' }, { producerId: 1n }, { producerEpoch: 0 }]) {
    t.like(c.init(fields), refused('INVALID_REQUEST'))
  }
  t.deepEqual(c.log, [])
  t.is(c.init({ transactionTimeoutMs: 900_000 }).error, 'NONE')
})

test('without a producer id at hand, only a new transactional id has to try again', (t) => {
  const c = new Coordinator()
  c.producer()
  c.hasProducerIds = false
  t.like(c.init({ transactionalId: 'new' }), refused('COORDINATOR_LOAD_IN_PROGRESS'))
  t.is(c.status('new'), undefined)
  t.is(c.init().error, 'NONE')
})

for (const transactionVersion of [0, 2]) {
  test(`a new instance aborts the old one's transaction, at level ${transactionVersion}`, (t) => {
    const c = new Coordinator({ transactionVersion })
    const old = c.producer()
    c.add(old)
    const answer = c.init()
    t.deepEqual(answer, {})
    for (const zombie of [c.commit(old, 4), c.commit(old, 5), c.abort(old, 5), c.init(old)]) {
      t.is(zombie.error, 'PRODUCER_FENCED')
    }
    t.like(c.writeMarkers(), [{ producerEpoch: 1, isCommit: false, transactionVersion }])
    t.like(answer, granted(later(old, 2)))
    t.is(c.status(), 'Empty')
  })

  test(`a producer may bump its own epoch in a transaction, at level ${transactionVersion}`, (t) => {
    const c = new Coordinator({ transactionVersion })
    const producer = c.producer()
    c.add(producer)
    const answer = c.init(producer)
    t.like(c.writeMarkers(), [{ producerEpoch: 1, isCommit: false }])
    t.like(answer, granted(later(producer)))
  })
}

test('a new instance lets a prepared commit finish', (t) => {
  const c = new Coordinator()
  const old = c.producer()
  c.add(old)
  c.commit(old, 4)
  const answer = c.init()
  t.like(c.writeMarkers(), [{ isCommit: true }])
  t.like(answer, granted(later(old)))
})

test('a repeated bump gives the same epoch, also from a new coordinator', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  t.like(c.init(producer), granted(later(producer)))
  t.like(c.init(producer), granted(later(producer)))
  c.failOver()
  t.like(c.init(producer), granted(later(producer)))
  t.like(c.init(later(producer)), granted(later(producer, 2)))
  t.like(c.init(producer), refused('PRODUCER_FENCED'))
})

test('a fenced instance can neither bump its epoch nor abort what its successor does', (t) => {
  const c = new Coordinator()
  const old = c.producer()
  const successor = c.producer()
  c.add(successor)
  for (const claim of [old, later(successor), { ...successor, producerId: 7n }]) {
    t.like(c.init(claim), refused('PRODUCER_FENCED'))
  }
  t.is(c.status(), 'Ongoing')
})

test('a stray copy of a bump changes nothing once the new epoch is in use', (t) => {
  const c = new Coordinator()
  const producer = c.producer()
  c.init(producer)
  c.add(later(producer))
  t.is(c.init(producer).error, 'PRODUCER_FENCED')
  c.commit(later(producer), 4)
  c.writeMarkers()
  t.is(c.init(producer).error, 'PRODUCER_FENCED')
  t.is(c.commit(later(producer), 4).error, 'NONE')
})

test('a producer whose id has expired starts over, and may repeat that request', (t) => {
  const c = new Coordinator()
  const forgotten = { producerId: 7n, producerEpoch: 3 }
  t.like(c.init(forgotten), granted({ producerId: 100n, producerEpoch: 0 }))
  t.like(c.init(forgotten), granted({ producerId: 100n, producerEpoch: 0 }))
})

test('after the last epoch comes a new producer id, and each bump can be repeated', (t) => {
  const c = new Coordinator()
  const producer = c.producerAt(LAST_EPOCH - 1)
  for (let copy = 0; copy < 3; copy++) t.like(c.init(producer), granted(later(producer)))
  for (let copy = 0; copy < 3; copy++) {
    t.like(c.init(later(producer)), granted({ producerId: 101n, producerEpoch: 0 }))
    c.failOver()
  }
})

test('a producer at the last epoch is fenced by one that no producer can use', (t) => {
  const c = new Coordinator()
  const old = c.producerAt(LAST_EPOCH)
  c.add(old)
  c.init()
  c.failOver()
  t.like(c.writeMarkers(), [{ producerId: 100n, producerEpoch: 32_767 }])
  for (const answer of [c.add(later(old)), c.abort(later(old), 5), c.init(later(old))]) {
    t.is(answer.error, 'PRODUCER_FENCED')
  }
  t.like(c.init(), granted({ producerId: 101n, producerEpoch: 0 }))
  t.is(c.init(old).error, 'PRODUCER_FENCED')
  t.is(c.add(old).error, 'INVALID_PRODUCER_ID_MAPPING')
})

test('versions that do not know PRODUCER_FENCED get INVALID_PRODUCER_EPOCH', (t) => {
  const c = new Coordinator()
  const old = c.producer()
  c.producer()
  const firstToKnow = [
    [4, (version) => c.init({ ...old, version })],
    [2, (version) => c.add(old, { t: [0] }, { version })],
    [2, (version) => c.call('addOffsets', version, old, 0)],
    [2, (version) => c.commit(old, version)],
  ]
  for (const [version, send] of firstToKnow) {
    t.is(send(version - 1).error, 'INVALID_PRODUCER_EPOCH')
    t.is(send(version).error, 'PRODUCER_FENCED')
  }
})
