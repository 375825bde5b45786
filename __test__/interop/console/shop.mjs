// A made-up shop's topics, groups and traffic, for the screenshots.

import { setTimeout } from 'node:timers/promises'

import { Kafka, logLevel, Partitioners } from 'kafkajs'

const TICK_MS = 100
const STATUSES = ['placed', 'paid', 'paid', 'packed', 'shipped']
const CITIES = ['Innsbruck', 'Porto', 'Kraków', 'Tampere', 'Ghent', 'Turin', 'Malmö']

export const TOPICS = {
  orders: { partitions: 6, config: { 'retention.ms': 259_200_000 } },
  payments: { partitions: 2 },
  'page-views': { partitions: 12 },
  'inventory.levels': { partitions: 3, config: { 'cleanup.policy': 'compact' } },
  'orders.dead-letters': { partitions: 1 },
  shipments: { partitions: 3 },
}

function order(number) {
  const id = `ord-${48_000 + number}`
  const value = {
    id,
    status: STATUSES[(number * 7) % STATUSES.length],
    total: ((number * 7919) % 24_000) / 100 + 5,
    currency: 'EUR',
    gift: number % 4 === 0,
    shipTo: { city: CITIES[number % CITIES.length], express: number % 3 === 0 },
    items: [{ sku: `SKU-${(number * 31) % 900}`, quantity: 1 + (number % 3) }],
  }
  const headers = { 'content-type': 'application/json', source: 'checkout' }
  return { key: id, value: JSON.stringify(value), headers }
}

const DEAD_LETTERS = [
  {
    key: Buffer.of(0, 0, 0, 0, 7, 0xc3, 0x28),
    value: Buffer.from('\0\0\0\0\x07\x12ord-48012\x02\x08paid'),
  },
  { key: 'markup', value: '<img src=x onerror=alert(1)> is text, and so is \u202ethis' },
  { key: 'tombstone', value: null },
  { value: '{"ledgerId":12345678901234567891,"error":"unknown currency"}' },
  {
    key: 'large',
    value: JSON.stringify(Array.from({ length: 4000 }, (_, n) => order(n).key.repeat(25))),
  },
]

/** Starts the traffic, and gives the function that ends it. */
export async function openShop(brokers) {
  const kafka = (clientId) => new Kafka({ brokers, clientId, logLevel: logLevel.NOTHING })
  const producer = kafka('checkout').producer({
    createPartitioner: Partitioners.DefaultPartitioner,
  })
  await producer.connect()
  let count = 0
  const send = (topic, length) => {
    return producer.send({ topic, messages: Array.from({ length }, () => order(count++)) })
  }
  await producer.send({ topic: 'orders.dead-letters', messages: DEAD_LETTERS })
  await Promise.all(['orders', 'inventory.levels', 'shipments'].map((topic) => send(topic, 900)))

  const consume = async ([groupId, topic], index) => {
    const consumer = kafka(`${groupId}-${index}`).consumer({
      groupId,
      heartbeatInterval: 500,
      maxWaitTimeInMs: 500,
    })
    await consumer.subscribe({ topic, fromBeginning: true })
    await consumer.run({ eachBatch: async () => {} })
    return consumer
  }
  const billing = ['billing', 'orders']
  const fraud = ['fraud-check', 'payments']
  const analytics = ['analytics', 'page-views']
  const consumers = await Promise.all(
    [billing, billing, fraud, fraud, fraud, analytics].map(consume),
  )
  const admin = kafka('admin').admin()
  const partitions = [0, 1, 2, 3, 4, 5].map((partition) => ({
    partition,
    offset: `${partition * 27}`,
  }))
  await admin.setOffsets({ groupId: 'warehouse-export', topic: 'orders', partitions })
  await admin.disconnect()

  const closing = new AbortController()
  const traffic = (async () => {
    for (let tick = 0; !closing.signal.aborted; tick++) {
      const views = Math.round(60 + 25 * Math.sin(tick / 35) + 10 * Math.sin(tick / 8))
      await Promise.all([send('page-views', views), send('orders', 1), send('payments', 1)])
      await setTimeout(TICK_MS)
    }
  })()
  return async () => {
    closing.abort()
    await traffic
    await Promise.all([producer, ...consumers].map((client) => client.disconnect()))
  }
}
