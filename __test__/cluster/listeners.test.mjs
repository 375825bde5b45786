import test from 'ava'

import {
  DescribeClusterApi,
  FindCoordinatorApi,
  MetadataApi,
  ProduceApi,
} from '#dist/protocol/generated/apis.js'

import { startTestCluster } from '../support/cluster.mjs'
import { batchOf, produceRequest } from '../support/requests.mjs'

const PLAINTEXT = 'PLAINTEXT://127.0.0.1:0'
const BOTH = `${PLAINTEXT},TEXT://127.0.0.1:0`
const PROTOCOLS = { 'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,TEXT:PLAINTEXT' }

const addressOf = ({ host, port }) => `${host}:${port}`
const addressOn = (broker, name) =>
  addressOf(broker.server.endpoints.find(({ listenerName }) => listenerName === name))

function startWithText(t, idsWithText, topics) {
  const config = (id) => ({ ...PROTOCOLS, listeners: idsWithText.includes(id) ? BOTH : PLAINTEXT })
  return startTestCluster(t, { config, topics })
}

test('a client sees only the brokers that have its listener', async (t) => {
  const cluster = await startWithText(t, [1])
  const expected = {
    TEXT: [addressOn(cluster.broker(1), 'TEXT')],
    PLAINTEXT: cluster.brokers.map((broker) => addressOn(broker, 'PLAINTEXT')),
  }
  for (const [name, addresses] of Object.entries(expected)) {
    const client = await cluster.broker(1).connect(addresses[0])
    const { brokers } = await client.send(MetadataApi, 12, { topics: [] })
    t.deepEqual(brokers.map(addressOf).toSorted(), addresses.toSorted(), name)
    const described = await client.send(DescribeClusterApi, 1)
    t.deepEqual(described.brokers.map(addressOf).toSorted(), addresses.toSorted(), name)

    const coordinatorKeys = Array.from({ length: 30 }, (_, index) => `group-${index}`)
    const { coordinators } = await client.send(FindCoordinatorApi, 4, { coordinatorKeys })
    const found = coordinators.filter(({ errorCode }) => errorCode === 0)
    t.deepEqual([...new Set(found.map(addressOf))].toSorted(), addresses.toSorted(), name)
    t.is(found.length < coordinators.length, name === 'TEXT')
  }
})

test("a leader hint names the leader's address on the client's listener, or none", async (t) => {
  const cluster = await startWithText(t, [1, 2], {
    orders: { partitions: 3, replicationFactor: 3 },
  })
  const { partitions } = cluster.image.topicByName('orders')
  const hintFor = async (name, leaderId) => {
    const client = await cluster.broker(1).connect(addressOn(cluster.broker(1), name))
    const partition = partitions.findIndex(({ leader }) => leader === leaderId)
    const request = produceRequest('orders', batchOf(['a']), { partition })
    return (await client.send(ProduceApi, 12, request)).nodeEndpoints.map(addressOf)
  }
  t.deepEqual(await hintFor('TEXT', 2), [addressOn(cluster.broker(2), 'TEXT')])
  t.deepEqual(await hintFor('PLAINTEXT', 2), [addressOn(cluster.broker(2), 'PLAINTEXT')])
  t.deepEqual(await hintFor('TEXT', 3), [])
})

test('the controller warns once that the listeners differ', async (t) => {
  const cluster = await startWithText(t, [1])
  await cluster.broker(3).restart()
  const warnings = cluster.broker(1).logs.filter(({ msg }) => msg.includes('listeners differ'))
  t.like(warnings, [{ level: 'warn', listeners: ['TEXT'] }])
  t.is(warnings.length, 1)
})

test('a broker that lacks the inter-broker listener cannot start', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1, config: PROTOCOLS })
  await t.throwsAsync(cluster.addBroker({ listeners: 'TEXT://127.0.0.1:0' }), {
    name: 'StartError',
    message: /Broker 1 does not advertise the inter-broker listener TEXT.*inter\.broker\.listener/,
  })
  t.false(cluster.image.brokers.has(2))
})

test("a broker that advertises another's address cannot start", async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1 })
  const { address } = cluster.broker(1)
  await t.throwsAsync(cluster.addBroker({ 'advertised.listeners': `PLAINTEXT://${address}` }), {
    name: 'StartError',
    message: new RegExp(`Brokers 1 and 2 both advertise ${address}`),
  })
  t.false(cluster.image.brokers.has(2))
})
