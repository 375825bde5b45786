import test from 'ava'
import { errorName } from '#dist/protocol/errors.js'
import { FetchApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, MIB, produce, valuesOf } from '../support/requests.mjs'

async function start(t, config) {
  const broker = await startTestBroker(t, { topics: { t: { partitions: 3 } }, config })
  const client = await broker.connect()
  /** `offsets` has the fetch offset by partition. The answer's `news` has the values by partition. */
  const fetch = async (sessionId, sessionEpoch, offsets, fields) => {
    const partitions = Object.entries(offsets).map(([partition, fetchOffset]) => ({
      partition: Number(partition),
      fetchOffset,
      partitionMaxBytes: MIB,
    }))
    const topics = partitions.length > 0 ? [{ topic: 't', partitions }] : []
    const response = await client.send(FetchApi, 12, { sessionId, sessionEpoch, topics, ...fields })
    const answered = response.responses.flatMap((topic) => topic.partitions)
    const news = Object.fromEntries(answered.map((data) => [data.partitionIndex, valuesOf(data)]))
    return { id: response.sessionId, error: errorName(response.errorCode), news }
  }
  const write = (partition, value) => produce(client, 't', batchOf([value]), { partition })
  return { broker, fetch, write }
}

const ALL = { 0: 0, 1: 0, 2: 0 }

test('a session answers in full once, and then only with news', async (t) => {
  const { fetch, write } = await start(t)
  const { id, news } = await fetch(0, 0, ALL)
  t.not(id, 0)
  t.deepEqual(news, { 0: [], 1: [], 2: [] })
  t.deepEqual(await fetch(id, 1, {}), { id, error: 'NONE', news: {} })
  await write(1, 'a')
  t.deepEqual((await fetch(id, 2, {})).news, { 1: ['a'] })
  t.deepEqual((await fetch(id, 3, { 1: 1 })).news, {})
  await write(2, 'b')
  const forgottenTopicsData = [{ topic: 't', partitions: [2] }]
  t.deepEqual((await fetch(id, 4, {}, { forgottenTopicsData })).news, {})
})

test('under a byte limit, partitions take turns', async (t) => {
  const { fetch, write } = await start(t)
  const { id } = await fetch(0, 0, ALL)
  for (const partition of [0, 1, 2]) await write(partition, `${partition}`)
  const served = []
  for (const epoch of [1, 2, 3, 4]) {
    served.push(...Object.values((await fetch(id, epoch, {}, { maxBytes: 1 })).news).flat())
  }
  t.deepEqual(served, ['0', '1', '2', '0'])
})

test('a wrong epoch, an unknown session and a closed one are refused', async (t) => {
  const { fetch } = await start(t)
  const { id } = await fetch(0, 0, ALL)
  t.is((await fetch(id, 2, {})).error, 'INVALID_FETCH_SESSION_EPOCH')
  t.is((await fetch(id ^ 1, 1, {})).error, 'FETCH_SESSION_ID_NOT_FOUND')
  t.is((await fetch(id, -1, ALL)).id, 0)
  t.is((await fetch(id, 1, {})).error, 'FETCH_SESSION_ID_NOT_FOUND')
})

test('a full cache declines with a full answer, until a session has gone unused', async (t) => {
  const { broker, fetch } = await start(t, { 'max.incremental.fetch.session.cache.slots': 1 })
  const { id } = await fetch(0, 0, ALL)
  t.deepEqual(await fetch(0, 0, ALL), { id: 0, error: 'NONE', news: { 0: [], 1: [], 2: [] } })
  broker.server.advanceTimers(120_000)
  t.not((await fetch(0, 0, ALL)).id, 0)
  t.is((await fetch(id, 1, {})).error, 'FETCH_SESSION_ID_NOT_FOUND')
})
