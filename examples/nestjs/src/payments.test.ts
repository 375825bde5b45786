import assert from 'node:assert/strict'
import { after, afterEach, beforeEach, test } from 'node:test'
import type { INestMicroservice } from '@nestjs/common'
import { startBroker } from 'klamm'
import type { Order } from './payments.controller.js'
import { startPayments } from './payments.js'

const GROUP = 'payments-server'
const DAY_MS = 24 * 60 * 60 * 1000

const kafka = await startBroker({
  topics: { 'order.placed': {}, 'payment.settled': {}, 'payment.declined': {} },
  config: { 'log.retention.hours': 30 * 24 },
})
after(() => kafka.stop())

let app: INestMicroservice
beforeEach(async () => {
  await kafka.reset()
  app = await startPayments(kafka.bootstrapServers)
})
afterEach(() => app.close())

/** Resolves when the service has dealt with it. */
async function place(order: Order): Promise<void> {
  await kafka.write('order.placed', [{ key: order.id, value: JSON.stringify(order) }])
  await kafka.waitForNoLag(GROUP)
}

const keysIn = async (topic: string) => (await kafka.read(topic)).map(({ key }) => key)

test('an order within the limit is settled, and one above it is declined', async () => {
  await place({ id: 'A-1', totalCents: 750 })
  await place({ id: 'A-2', totalCents: 250_000 })

  assert.deepEqual(await keysIn('payment.settled'), ['A-1'])
  assert.deepEqual(await keysIn('payment.declined'), ['A-2'])
})

test('an event that the broker refuses is sent again', async () => {
  const fault = await kafka.failNext({
    api: 'Produce',
    topic: 'payment.settled',
    error: 'NOT_LEADER_OR_FOLLOWER',
  })
  await place({ id: 'A-1', totalCents: 750 })

  assert.deepEqual(await keysIn('payment.settled'), ['A-1'])
  assert.equal(fault.remaining, 0)
})

test('the service reconnects by itself', async () => {
  await kafka.dropConnections()
  await place({ id: 'A-1', totalCents: 750 })

  assert.deepEqual(await keysIn('payment.settled'), ['A-1'])
})

test('a service that is down for over a week loses its offsets, and charges again', async () => {
  await place({ id: 'A-1', totalCents: 750 })
  await app.close()

  await kafka.advanceClock(8 * DAY_MS)
  app = await startPayments(kafka.bootstrapServers)
  await kafka.waitForNoLag(GROUP)

  assert.deepEqual(await keysIn('payment.settled'), ['A-1', 'A-1'])
})
