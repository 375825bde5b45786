const { startBroker } = require('klamm')
const { startViewCounter } = require('./view-counter.js')

const WINDOW_MS = 10_000
const HOUR_MS = 3_600_000

// These stop the application's time. The broker has a clock of its own, and the kit's waits go on.
// KafkaJS is on the fake time too: a jump past its requestTimeout of 30 s would fail its open fetch.
jest.useFakeTimers()

let kafka
let counter
const onError = jest.fn()

beforeAll(async () => {
  kafka = await startBroker({
    topics: { views: {}, 'view-counts': { config: { 'retention.ms': HOUR_MS } } },
  })
})
afterAll(() => kafka.stop())

beforeEach(async () => {
  await kafka.reset()
  counter = await startViewCounter(kafka.bootstrapServers, onError)
})
afterEach(() => counter.stop())

/** Resolves when the counter has seen them all. */
async function view(...pages) {
  const records = pages.map((page) => ({ value: page }))
  await kafka.write('views', records)
  await kafka.waitForNoLag('view-counter')
}

test('views are reported at the end of their window', async () => {
  await view('/home', '/pricing', '/home')
  expect(await kafka.read('view-counts')).toEqual([])

  jest.advanceTimersByTime(WINDOW_MS)

  expect(await kafka.read('view-counts', { count: 2 })).toMatchObject([
    { key: '/home', value: '2' },
    { key: '/pricing', value: '1' },
  ])
})

test('a report that the broker refuses is added to the next', async () => {
  await view('/home')
  await kafka.failNext({ api: 'Produce', topic: 'view-counts', error: 'NOT_ENOUGH_REPLICAS' })
  const failed = new Promise((resolve) => onError.mockImplementationOnce(resolve))
  jest.advanceTimersByTime(WINDOW_MS)
  expect((await failed).message).toMatch(/in-sync replicas/)

  await view('/home')
  jest.advanceTimersByTime(WINDOW_MS)

  expect(await kafka.read('view-counts', { count: 1 })).toMatchObject([
    { key: '/home', value: '2' },
  ])
})

test('a report is kept for an hour', async () => {
  await view('/home')
  jest.advanceTimersByTime(WINDOW_MS)
  await kafka.read('view-counts', { count: 1 })

  await kafka.advanceClock(2 * HOUR_MS, { keepMembers: true })

  expect(await kafka.read('view-counts')).toEqual([])
})
