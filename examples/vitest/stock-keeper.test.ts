import { startCluster } from 'klamm'
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import { startStockKeeper } from './stock-keeper.js'

const WEEK_MS = 7 * 24 * 60 * 60 * 1000

const kafka = await startCluster({
  brokers: 3,
  topics: { movements: { partitions: 2, config: { 'retention.ms': WEEK_MS } }, levels: {} },
})
beforeEach(() => kafka.reset())
afterAll(() => kafka.stop())

async function startKeeper(): Promise<void> {
  const keeper = await startStockKeeper(kafka.bootstrapServers)
  onTestFinished(() => keeper.stop())
}

const move = (product: string, change: number) =>
  kafka.write('movements', [{ key: product, value: String(change) }])

/** The last level of each product, once the keepers have caught up. */
async function levels(): Promise<Record<string, number>> {
  await kafka.waitForNoLag('stock')
  const records = await kafka.read('levels')
  return Object.fromEntries(records.map(({ key, value }) => [key, Number(value)]))
}

test('two keepers share the products', async () => {
  await Promise.all([startKeeper(), startKeeper()])
  await kafka.waitForGroup('stock', { members: 2 })

  await move('bolt', 10)
  await move('washer', 5)
  await move('bolt', -3)

  expect(await levels()).toEqual({ bolt: 7, washer: 5 })
})

test('the keeper goes on when a broker crashes', async () => {
  await startKeeper()
  await move('bolt', 10)
  await kafka.waitForNoLag('stock')

  await kafka.broker(await kafka.leaderOf('levels', 0)).kill()
  await move('bolt', -3)

  expect(await levels()).toEqual({ bolt: 7 })
})

test('a level that the broker refuses is sent again', async () => {
  const fault = await kafka.failNext({
    api: 'Produce',
    topic: 'levels',
    error: 'NOT_ENOUGH_REPLICAS',
  })
  await startKeeper()
  await move('bolt', 10)

  expect(await kafka.read('levels', { count: 1 })).toMatchObject([{ key: 'bolt', value: '10' }])
  expect(fault.remaining).toBe(0)
})

test('a keeper that starts after two weeks finds the movements gone', async () => {
  await move('bolt', 10)
  await kafka.advanceClock(2 * WEEK_MS)
  await move('washer', 5)

  await startKeeper()

  expect(await levels()).toEqual({ washer: 5 })
})
