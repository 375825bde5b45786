import test from 'ava'
import fc from 'fast-check'

import { ChannelApi } from '#dist/controller/runtime/channel-api.js'
import { decodeReply, encodeReply, MAX_REQUEST_BYTES } from '#dist/controller/runtime/envelope.js'
import { ErrorCode, errorName } from '#dist/protocol/errors.js'
import { ApiVersionsApi } from '#dist/protocol/generated/apis.js'

import { CLUSTER_ID, creation, registration, topic } from '../controller/fixtures.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { ConnectionClosedError } from '../support/client.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { startWorld } from './world.mjs'

const JOINER = { ...registration(9), incarnationId: 'B'.repeat(22), isLone: false }

const message = (call, request, fields) =>
  Buffer.from(JSON.stringify({ version: 1, clusterId: CLUSTER_ID, call, request, ...fields }))

async function send(world, bytes, id = 1) {
  const reply = decodeReply(await world.finish(world.node(id).member.serveChannel(bytes)))
  return reply.ok ? 'ok' : errorName(reply.errorCode)
}

test('the channel is served only to a cluster, on its inter-broker listener', async (t) => {
  const config = {
    listeners: 'OUTSIDE://127.0.0.1:0,INSIDE://127.0.0.1:0',
    'listener.security.protocol.map': 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT',
    'inter.broker.listener.name': 'INSIDE',
  }
  const cluster = await startTestCluster(t, { brokers: 2, config })
  const broker = cluster.broker(1)
  const { clusterId } = cluster.image
  const request = message('createTopics', creation(topic('orders')), { clusterId })
  for (const client of [await broker.connect(), await (await startTestBroker(t)).connect()]) {
    await t.throwsAsync(client.send(ChannelApi, 0, request), { instanceOf: ConnectionClosedError })
  }
  const inside = await broker.connect(`127.0.0.1:${broker.server.endpoints[1].port}`)
  t.like(decodeReply(await inside.send(ChannelApi, 0, request)), {
    response: { topics: [{ errorCode: ErrorCode.NONE }] },
  })
  const { apiKeys } = await inside.send(ApiVersionsApi, 0)
  t.false(apiKeys.some(({ apiKey }) => apiKey === ChannelApi.key))
})

test('a message that does not belong gets an error, and changes nothing', async (t) => {
  const world = await startWorld(2)
  const { offset } = await world.image()
  const register = (fields) => message('registerBroker', { ...JOINER, ...fields })
  const { identity } = world.node(2).controller
  const cases = {
    INVALID_REQUEST: [
      Buffer.alloc(0),
      Buffer.from('null'),
      Buffer.from(`${'['.repeat(100_000)}"$bigint"${']'.repeat(100_000)}`),
      message('createTopics', creation(topic('a')), { padding: ' '.repeat(MAX_REQUEST_BYTES) }),
      message('heartbeat', { brokerId: '2' }),
      message('createTopics', creation(topic('a', { numPartitions: 1.5 }))),
      message('fenceBrokers', { brokers: [identity, identity] }),
      register({ brokerId: -1 }),
      register({ isLone: true }),
      register({ rack: 'x'.repeat(40_000) }),
      register({ endpoints: [{ ...JOINER.endpoints[0], port: 70_000 }] }),
    ],
    UNSUPPORTED_VERSION: [
      message('registerBroker', JOINER, { version: 2 }),
      message('unfenceBroker', identity),
      message('constructor', {}),
    ],
    INCONSISTENT_CLUSTER_ID: [message('registerBroker', JOINER, { clusterId: 'other' })],
  }
  for (const [error, messages] of Object.entries(cases)) {
    for (const bytes of messages)
      t.is(await send(world, bytes), error, bytes.toString('utf8', 0, 200))
  }
  t.is(await send(world, register({}), 2), 'NOT_CONTROLLER')
  t.is((await world.image()).offset, offset)
})

test("a newer broker's extra fields are ignored, and never stored", async (t) => {
  const world = await startWorld(1)
  const endpoints = JOINER.endpoints.map((endpoint) => ({ ...endpoint, extra: 1 }))
  t.is(await send(world, message('registerBroker', { ...JOINER, endpoints }, { extra: 1 })), 'ok')
  t.deepEqual((await world.image()).brokers.get(9).endpoints, JOINER.endpoints)
})

test('a reply keeps its 64-bit numbers, and one that cannot be read is an unknown outcome', (t) => {
  const reply = { ok: true, offset: 7, response: { firstId: 2n ** 63n - 1n } }
  t.deepEqual(decodeReply(encodeReply(reply)), reply)
  for (const text of ['', '{"version":1}', '{"version":2,"ok":true,"offset":7}']) {
    t.like(decodeReply(Buffer.from(text)), { ok: false, errorCode: ErrorCode.NETWORK_EXCEPTION })
  }
})

/** The path to each value in a request, at any depth. */
function pathsIn(value, path = []) {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : []
  return [path, ...children.flatMap(([key, child]) => pathsIn(child, [...path, key]))]
}

function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement
  return Object.assign(structuredClone(value), { [key]: replaced(value[key], rest, replacement) })
}

test('no value in any field stops the controller or a broker', async (t) => {
  const world = await startWorld(2)
  const { controller } = world.node(2)
  const { identity } = controller
  await world.finish(controller.createTopics(creation(topic('a', { replicationFactor: 2 }))))
  const { id: topicId } = (await world.image()).topicByName('a')
  const partition = { topicId, index: 0, leaderEpoch: 0, partitionEpoch: 0 }
  const setting = { name: 'retention.ms', value: '1', configOperation: 0 }
  const timing = { timeoutMs: 1, validateOnly: false }
  const requests = Object.entries({
    heartbeat: { ...identity, offset: 0, isReady: true, sessionTimeoutMs: 6000 },
    registerBroker: JOINER,
    alterPartitions: { ...identity, partitions: [{ ...partition, isr: [identity] }] },
    reportLogEnds: { ...identity, partitions: [{ ...partition, lastEpoch: 0, endOffset: 1 }] },
    failReplicas: { ...identity, partitions: [partition] },
    createTopics: creation(topic('b', { configs: [setting] })),
    createPartitions: { ...timing, topics: [{ name: 'a', count: 2, assignments: null }] },
    deleteTopics: [{ name: 'b', topicId: 'A'.repeat(22) }],
    electLeaders: {
      ...timing,
      electionType: 0,
      topicPartitions: [{ topic: 'a', partitions: [0] }],
    },
    alterConfigs: {
      ...timing,
      resetsOthers: false,
      resources: [{ resourceType: 2, resourceName: 'a', configs: [setting] }],
    },
  })
  const targets = requests.flatMap(([call, request]) =>
    pathsIn(request).map((path) => ({ call, request, path })),
  )
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.integer({ min: -2, max: 5 }))
  const property = fc.asyncProperty(fc.constantFrom(...targets), value, async (target, odd) => {
    const outcome = await send(
      world,
      message(target.call, replaced(target.request, target.path, odd)),
    )
    return outcome !== 'UNKNOWN_SERVER_ERROR' && outcome !== 'NOT_CONTROLLER'
  })
  await fc.assert(property, { seed: 1, numRuns: 2000 })
  await world.untilUnfenced(1, 2)
  t.deepEqual([world.node(1).failure, world.node(2).failure], [undefined, undefined])
})
