import test from 'ava'
import { ConsumerGroupHeartbeatApi } from '#dist/protocol/generated/apis.js'
import { transactionalProducer } from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'
import {
  clientOf,
  config,
  consumerOf,
  PATIENT,
  recordsOf,
  startEmbeddedBroker,
  timeoutOf,
} from './rig.mjs'

const start = (t, partitions = 2) =>
  startEmbeddedBroker(t, { config, topics: { orders: { partitions } } })

test('a wait follows a group as it fills and empties, and says what it saw last', async (t) => {
  const kafka = await start(t)
  const waitFor = (members) => (options) => kafka.waitForGroup('billing', { members, ...options })
  t.is(
    await timeoutOf(waitFor()),
    'The group "billing" did not become stable within N ms. It does not exist.',
  )
  const first = await consumerOf(t, kafka, { clientId: 'one' })
  await waitFor()(PATIENT)
  t.is(
    await timeoutOf(waitFor(2)),
    'The group "billing" did not become stable with 2 members within N ms. It is Stable, with 1 member: "one".',
  )
  const second = await consumerOf(t, kafka, { clientId: 'two' })
  await waitFor(2)(PATIENT)
  await kafka.write(
    'orders',
    [0, 1].map((partition) => ({ partition, value: 'v' })),
  )
  await kafka.waitForNoLag('billing', PATIENT)
  t.deepEqual([first.values, second.values], [['v'], ['v']])
  await Promise.all([first.leave(), second.leave()])
  await waitFor(0)(PATIENT)
})

test('a running consumer that the clock has timed out joins again, and repeats nothing', async (t) => {
  const kafka = await start(t)
  const { values } = await consumerOf(t, kafka)
  await kafka.write('orders', recordsOf('a'))
  await kafka.waitForNoLag('billing', PATIENT)
  const rejoin = await kafka.delayNext({ api: 'JoinGroup', ms: 0 })
  await kafka.advanceClock(3_600_000, { keepMembers: true })
  await kafka.write('orders', recordsOf('b'))
  await kafka.waitForNoLag('billing', PATIENT)
  t.is(rejoin.remaining, 1)
  await kafka.advanceClock(3_600_000)
  await kafka.waitForGroup('billing', PATIENT)
  await kafka.write('orders', recordsOf('c'))
  await kafka.waitForNoLag('billing', PATIENT)
  t.deepEqual([values, rejoin.remaining], [['a', 'b', 'c'], 0])
})

test('a consumer that starts at the end misses nothing that is written after the wait', async (t) => {
  const kafka = await start(t)
  const lookUp = await kafka.delayNext({ api: 'ListOffsets', ms: 100 })
  const { values } = await consumerOf(t, kafka, { fromBeginning: false })
  await kafka.waitForGroup('billing', PATIENT)
  await kafka.write('orders', recordsOf('first'))
  await kafka.waitForNoLag('billing', PATIENT)
  t.deepEqual([values, lookUp.remaining], [['first'], 0])
})

test('a group of the consumer protocol is stable though its member never fetches', async (t) => {
  const kafka = await start(t)
  const client = await clientOf(t, kafka.bootstrapServers[0], { clientId: 'idle' })
  const member = {
    groupId: 'billing',
    memberId: 'a-member',
    memberEpoch: 0,
    rebalanceTimeoutMs: 60_000,
  }
  const join = { ...member, subscribedTopicNames: ['orders'], topicPartitions: [] }
  await until(async () => (await client.send(ConsumerGroupHeartbeatApi, 1, join)).errorCode === 0)
  await kafka.waitForGroup('billing', { members: 1, ...PATIENT })
  await kafka.write('orders', recordsOf('a'))
  t.is(
    await timeoutOf((options) => kafka.waitForNoLag('billing', options)),
    'The group "billing" did not catch up within N ms. It is Stable, with 1 member: "idle". ' +
      'It has committed no offset for partition 0 of "orders", which ends at 1.',
  )
})

test('markers, aborted records and deleted ones are no lag, and an open transaction is', async (t) => {
  const kafka = await start(t, 1)
  const noLag = (options) => kafka.waitForNoLag('billing', { topics: ['orders'], ...options })
  const producer = await transactionalProducer(await clientOf(t, kafka.bootstrapServers[0]), 'app')
  await producer.send('orders', ['a'])
  t.regex(
    await timeoutOf(noLag),
    /The end of partition 0 of "orders" waits for an open transaction/,
  )
  await producer.sendOffset('billing', 'orders', 1)
  await producer.commit()
  await producer.send('orders', ['aborted'])
  await producer.abort()
  await noLag(PATIENT)
  await kafka.write('orders', recordsOf('b'))
  t.regex(await timeoutOf(noLag), /committed offset 1 for partition 0 of "orders", which ends at 5/)
  await kafka.deleteRecords('orders')
  await noLag(PATIENT)
})

test('a wait lasts through a restart, and ends at once when the broker is gone', async (t) => {
  const kafka = await start(t)
  const reading = kafka.read('orders', { count: 1, ...PATIENT })
  await kafka.restart()
  await kafka.write('orders', recordsOf('a'))
  t.like(await reading, [{ value: 'a' }])
  const waiting = t.throwsAsync(kafka.waitForGroup('billing', PATIENT), {
    message: 'No broker is running.',
  })
  await kafka.stop()
  await waiting
})
