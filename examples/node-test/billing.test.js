import assert from 'node:assert/strict'
import { after, beforeEach, test } from 'node:test'
import { startBroker } from 'klamm'
import { startBilling } from './billing.js'

const DAY_MS = 24 * 60 * 60 * 1000

const kafka = await startBroker({
  topics: { orders: {}, invoices: {}, 'dead-letters': { config: { 'retention.ms': DAY_MS } } },
})
beforeEach(() => kafka.reset())
after(() => kafka.stop())

const order = (id) => ({ key: id, value: JSON.stringify({ quantity: 3, priceCents: 250 }) })
const keysIn = async (topic) => (await kafka.read(topic)).map(({ key }) => key)

/** Runs the service until it has dealt with every order. */
async function runBilling() {
  const billing = await startBilling(kafka.bootstrapServers)
  await kafka.waitForNoLag('billing').finally(() => billing.stop())
}

test('an order gets its invoice', async (t) => {
  const billing = await startBilling(kafka.bootstrapServers)
  t.after(() => billing.stop())

  await kafka.write('orders', [order('A-1')])

  const [invoice] = await kafka.read('invoices', { count: 1 })
  assert.equal(invoice.key, 'A-1')
  assert.deepEqual(JSON.parse(invoice.value), { totalCents: 750 })
})

test('after a restart, no order is billed again', async () => {
  await kafka.write('orders', [order('A-1')])
  await runBilling()
  await kafka.write('orders', [order('A-2')])
  await runBilling()

  assert.deepEqual(await keysIn('invoices'), ['A-1', 'A-2'])
})

test('an invoice that the broker refuses is sent again', async () => {
  await kafka.write('orders', [order('A-1')])
  const fault = await kafka.failNext({
    api: 'Produce',
    topic: 'invoices',
    error: 'NOT_LEADER_OR_FOLLOWER',
  })
  await runBilling()

  assert.deepEqual(await keysIn('invoices'), ['A-1'])
  assert.equal(fault.remaining, 0)
})

test('an unreadable order is set aside for a day, and holds up no other', async () => {
  await kafka.write('orders', [{ key: 'A-1', value: 'not JSON' }, order('A-2')])
  await runBilling()

  assert.deepEqual(await keysIn('invoices'), ['A-2'])
  const [letter] = await kafka.read('dead-letters')
  assert.deepEqual(letter.headers, { error: 'SyntaxError' })

  await kafka.advanceClock(2 * DAY_MS)
  assert.deepEqual(await keysIn('dead-letters'), [])
})
