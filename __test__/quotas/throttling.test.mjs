import test from 'ava'
import { FetchApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { HTTP, scrape } from '../metrics/scrape.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { setQuotas } from '../support/quotas.mjs'
import {
  batchOf,
  fetchRequest,
  listOffset,
  produce,
  produceRequest,
  valuesOf,
} from '../support/requests.mjs'
import { until } from '../support/until.mjs'

/** Windows so long that no sample ends or expires unless a test moves the clock. */
const WINDOW_MS = 3_600_000
const LONG_WINDOWS = {
  'quota.window.num': 2,
  'quota.window.size.seconds': WINDOW_MS / 1000,
  'connections.max.idle.ms': 1000 * WINDOW_MS,
}
/** At 1 byte a second, a burst is 3,600 bytes, and a byte beyond it costs a second. */
const BURST = 3600
const ETL = { 'client-id': 'etl' }
const LATEST = -1

const batch = (bytes) => batchOf(['x'.repeat(bytes)])

async function start(t, entity, quotas, config = {}) {
  const topics = { t: { partitions: 1 } }
  const broker = await startTestBroker(t, { topics, config: { ...LONG_WINDOWS, ...config } })
  const admin = await broker.connect()
  await setQuotas(admin, entity, quotas)
  const connect = async (clientId) => {
    const client = await broker.connect()
    return {
      send: (api, version, request) => client.send(api, version, request, { clientId }),
      leave: () => client.socket.end(),
      write: async (bytes) => {
        const request = produceRequest('t', batch(bytes))
        return (await client.send(ProduceApi, 12, request, { clientId })).throttleTimeMs
      },
      writeUnheard: (bytes) =>
        client.sendOnly(ProduceApi, 12, produceRequest('t', batch(bytes), { acks: 0 }), {
          clientId,
        }),
      read: async (offset, options) => {
        const request = fetchRequest('t', offset, options)
        const { responses, ...answer } = await client.send(FetchApi, 12, request, { clientId })
        return { ...answer, values: responses[0] && valuesOf(responses[0].partitions[0]) }
      },
    }
  }
  const logEnd = async () => (await listOffset(admin, 't', LATEST)).offset
  /** Many round trips of a neighbour, in which an unmuted connection would have been read. */
  const letOthersWork = async () => {
    for (let count = 0; count < 20; count++) await logEnd()
  }
  const advance = (ms) => broker.server.advanceTimers(ms)
  return { broker, admin, connect, logEnd, letOthersWork, advance }
}

test('a producer over its quota is answered at once, and not read until its pause is over', async (t) => {
  const { connect, logEnd, letOthersWork, advance } = await start(t, ETL, { producer_byte_rate: 1 })
  const [etl, web] = [await connect('etl'), await connect('web')]
  t.is(await etl.write(BURST - 1000), 0)
  const pauseMs = await etl.write(2000)
  t.true(pauseMs > 1_000_000 && pauseMs < 1_300_000, `${pauseMs} ms`)

  const ignoring = etl.write(1)
  t.is(await web.write(10 * BURST), 0)
  advance(pauseMs - 100_000)
  await letOthersWork()
  t.is(await logEnd(), 3)
  advance(100_000)
  await ignoring
  t.is(await logEnd(), 4)
})

test('a producer with acks=0 is muted too, and loses nothing by leaving meanwhile', async (t) => {
  const { connect, logEnd, letOthersWork, advance } = await start(t, ETL, { producer_byte_rate: 1 })
  const etl = await connect('etl')
  etl.writeUnheard(BURST + 1000)
  await until(async () => (await logEnd()) === 1)
  etl.writeUnheard(1)
  etl.leave()
  await letOthersWork()
  t.is(await logEnd(), 1)
  advance(WINDOW_MS)
  await until(async () => (await logEnd()) === 2)
})

test('pipelined produces stop at those already taken, and all of them are paid for', async (t) => {
  const { admin, connect, logEnd, letOthersWork, advance } = await start(t, ETL, {
    producer_byte_rate: 1,
  })
  const etl = await connect('etl')
  const pauses = []
  const writes = Array.from({ length: 40 }, async () => pauses.push(await etl.write(BURST)))
  await until(async () => {
    await letOthersWork()
    return pauses.length > 0 && pauses.length === (await logEnd())
  })
  const taken = pauses.length
  t.true(taken <= 16, `${taken} were taken`)
  t.true(pauses.at(-1) >= (taken - 1) * WINDOW_MS)

  advance(pauses.at(-1) - 100_000)
  await letOthersWork()
  t.is(await logEnd(), taken)
  await setQuotas(admin, ETL, { producer_byte_rate: null })
  advance(100_000)
  await Promise.all(writes)
  t.is(await logEnd(), writes.length)
})

test("a user's clients share its quota, and each client id has the default to itself", async (t) => {
  const { admin, connect } = await start(t, { 'client-id': null }, { producer_byte_rate: 1 })
  const pauseOf = async (clientId) => (await connect(clientId)).write(BURST - 1000)
  t.deepEqual([await pauseOf('a'), await pauseOf('b'), await pauseOf(null)], [0, 0, 0])
  t.true((await pauseOf('a')) > 0)
  t.true((await pauseOf('')) > 0)

  await setQuotas(admin, { user: 'ANONYMOUS' }, { producer_byte_rate: 1 })
  t.is(await pauseOf('c'), 0)
  t.true((await pauseOf('d')) > 0)
})

test('a change takes effect on an open connection, and quotas outlast a restart', async (t) => {
  const { broker, admin, connect, advance } = await start(t, ETL, { producer_byte_rate: 1000 })
  const etl = await connect('etl')
  t.is(await etl.write(BURST), 0)
  await setQuotas(admin, ETL, { producer_byte_rate: 1 })
  const pauseMs = await etl.write(1000)
  t.true(pauseMs > 1_000_000)
  await setQuotas(admin, ETL, { producer_byte_rate: null, consumer_byte_rate: 1 })
  advance(pauseMs)
  t.is(await etl.write(10 * BURST), 0)

  await broker.restart()
  t.true((await (await connect('etl')).read(2)).throttleTimeMs > 0)
})

test('a throttled fetch is empty and free, and its session has the records next time', async (t) => {
  const { admin, connect, advance } = await start(t, ETL, { consumer_byte_rate: 1 })
  for (const bytes of [2500, 2501]) await produce(admin, 't', batch(bytes))
  const etl = await connect('etl')
  const { sessionId, ...first } = await etl.read(0, { sessionEpoch: 0, partitionMaxBytes: 1 })
  t.like(first, { throttleTimeMs: 0, values: ['x'.repeat(2500)] })

  const throttled = await etl.read(1, { sessionId, sessionEpoch: 1 })
  t.like(throttled, { errorCode: 0, sessionId, values: undefined })
  t.true(throttled.throttleTimeMs > 1_000_000)
  t.like(await (await connect('etl')).read(2), { throttleTimeMs: 0, values: [] })
  t.is((await (await connect('web')).read(0)).values.length, 2)

  advance(2 * WINDOW_MS)
  const next = await etl.read(1, { sessionId, sessionEpoch: 2, topics: [] })
  t.like(next, { throttleTimeMs: 0, sessionId, values: ['x'.repeat(2501)] })
})

test('a throttled full fetch leaves no session behind', async (t) => {
  const config = { 'max.incremental.fetch.session.cache.slots': 1 }
  const { admin, connect } = await start(t, ETL, { consumer_byte_rate: 1 }, config)
  await produce(admin, 't', batch(2500))
  const etl = await connect('etl')
  await etl.read(0)
  t.like(await etl.read(0, { sessionEpoch: 0 }), { sessionId: 0, values: undefined })
  t.not((await (await connect('web')).read(0, { sessionEpoch: 0 })).sessionId, 0)
})

test('a batch larger than a whole burst gets through, and is paid for afterwards', async (t) => {
  const { admin, connect } = await start(t, ETL, { consumer_byte_rate: 1 })
  await produce(admin, 't', batch(3 * BURST))
  const { values, throttleTimeMs } = await (await connect('etl')).read(0)
  t.is(values.length, 1)
  t.true(throttleTimeMs >= 2 * WINDOW_MS)
  t.is((await (await connect('etl')).read(0)).values, undefined)
})

test('request time throttles any API for at most a window, and the neighbour not at all', async (t) => {
  const context = await start(t, ETL, { request_percentage: 1e-12 })
  const { connect, logEnd, letOthersWork, advance } = context
  const pauseOf = async (client) => (await client.send(MetadataApi, 12, {})).throttleTimeMs
  const etl = await connect('etl')
  t.is(await pauseOf(etl), WINDOW_MS)
  t.is(await pauseOf(await connect('web')), 0)
  t.like(await (await connect('etl')).read(0), { throttleTimeMs: WINDOW_MS, values: undefined })

  const ignoring = etl.write(1)
  await letOthersWork()
  t.is(await logEnd(), 0)
  advance(WINDOW_MS)
  t.is(await ignoring, WINDOW_MS)
})

test('the time that a fetch waits is not charged', async (t) => {
  // A burst of 36 s.
  const { admin, connect, letOthersWork, advance } = await start(t, ETL, { request_percentage: 1 })
  const waiting = (await connect('etl')).read(0, { maxWaitMs: WINDOW_MS })
  await letOthersWork()
  advance(WINDOW_MS / 2)
  await produce(admin, 't', batch(1))
  t.like(await waiting, { throttleTimeMs: 0, values: ['x'] })
})

test('metrics name the entity, the log names one client, and quiet clients are forgotten', async (t) => {
  const entity = { user: 'ANONYMOUS', 'client-id': null }
  const { broker, admin, connect, advance } = await start(
    t,
    entity,
    { producer_byte_rate: 1 },
    HTTP,
  )
  await setQuotas(admin, { ...entity, 'client-id': '<default>' }, { producer_byte_rate: 1 })
  let totalMs = 0
  for (const clientId of ['a\n', 'b', 'c']) totalMs += await (await connect(clientId)).write(BURST)

  const quota = 'quota="producer_byte_rate"'
  const labels = (name) => `{${quota},entity="users/ANONYMOUS/clients/${name}"}`
  t.like(await scrape(broker.server.httpAddress), {
    [`klamm_quota_throttled_requests_total${labels('<default>')}`]: 3,
    [`klamm_quota_throttled_requests_total${labels('%3Cdefault>')}`]: 0,
    [`klamm_quota_throttle_seconds_total${labels('<default>')}`]: totalMs / 1000,
    [`klamm_quota_tracked_rates{${quota}}`]: 3,
  })
  const lines = broker.logs.filter(({ msg }) => msg === 'A client is over its quota')
  t.like(lines, [
    { user: '"ANONYMOUS"', clientId: '"a\\n"', quota: 'producer_byte_rate', limit: 1 },
  ])
  t.is(lines.length, 1)

  advance(4 * WINDOW_MS)
  t.is((await scrape(broker.server.httpAddress))[`klamm_quota_tracked_rates{${quota}}`], 0)
})
