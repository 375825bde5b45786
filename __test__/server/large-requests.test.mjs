import test from 'ava'
import { FetchApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const list = (length, make) => Array.from({ length }, (_, index) => make(index))

test('a fetch for a name that no topic can have gets no session to keep it in', async (t) => {
  const client = await (await startTestBroker(t)).connect()
  const topics = [
    { topic: 'x'.repeat(32_000), partitions: list(15_000, (partition) => ({ partition })) },
  ]
  const { sessionId, responses } = await client.send(FetchApi, 12, { sessionEpoch: 0, topics })
  t.deepEqual([sessionId, responses[0].partitions.length], [0, 15_000])
})

test('a request with many very long names is refused', async (t) => {
  const broker = await startTestBroker(t)
  const topics = list(101, (index) => ({ name: String(index).padStart(20_000, 'x') }))
  await t.throwsAsync((await broker.connect()).send(MetadataApi, 12, { topics }))
  t.regex(broker.logs.at(-1).cause, /more than 100 strings/)
})

test('only the first hundred refused batches of a request are explained', async (t) => {
  const client = await (await startTestBroker(t, { topics: { t: {} } })).connect()
  const topicData = [{ name: 't', partitionData: list(5000, () => ({ index: 0, records: null })) }]
  const { responses } = await client.send(ProduceApi, 9, { acks: 1, topicData })
  t.true(responses[0].partitionResponses.every(({ errorCode }) => errorCode !== 0))
  t.is(responses[0].partitionResponses.filter(({ errorMessage }) => errorMessage).length, 100)
})

test('beyond half a million parked partitions, a fetch is answered without waiting', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  const topics = [{ topic: 't', partitions: list(90_000, (partition) => ({ partition })) }]
  const request = { maxWaitMs: 3_600_000, minBytes: 1, topics }
  for (let count = 0; count < 5; count++) (await broker.connect()).sendOnly(FetchApi, 4, request)
  await until(() => broker.stats().requestsInProgress === 5)
  const { responses } = await (await broker.connect()).send(FetchApi, 4, request)
  t.is(responses[0].partitions.length, 90_000)
})

test('clients that announce large requests and send nothing hold up no other', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  for (let count = 0; count < 9; count++) {
    ;(await broker.connect()).socket.write(Buffer.from('0640000000', 'hex'))
  }
  const { error } = await produce(await broker.connect(), 't', batchOf([Buffer.alloc(900_000)]))
  t.like({ error, ...broker.stats() }, { error: 'NONE', heldRequestBytes: 0, openConnections: 10 })
})

test("one request's many slow appends do not take all the room of the I/O threads", async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} }, faultyDisk: true })
  const [bulky, other] = [await broker.connect(), await broker.connect()]
  broker.setDiskFaults({ writeDelayMs: 120_000 })
  const records = batchOf(['a'], { compression: 'gzip' })
  const topicData = [{ name: 't', partitionData: list(200, () => ({ index: 0, records })) }]
  const answer = bulky.send(ProduceApi, 9, { acks: 1, topicData })
  await until(() => broker.stats().requestsInProgress === 1)
  await other.send(MetadataApi, 12, { topics: [] })
  t.like(broker.stats(), { requestsInProgress: 1, outstandingJobs: 1 })
  broker.setDiskFaults({})
  await answer
})
