import test from 'ava'
import {
  DescribeClusterApi,
  FindCoordinatorApi,
  MetadataApi,
} from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { onLinux } from '../support/on-linux.mjs'

const addressOf = ({ host, port }) => `${host}:${port}`

test('a client sees only the address of the listener that it came in on', async (t) => {
  const config = {
    listeners: 'INSIDE://127.0.0.1:0,OUTSIDE://127.0.0.1:0',
    'advertised.listeners': 'INSIDE://127.0.0.1:0,OUTSIDE://localhost:0',
    'listener.security.protocol.map': 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT',
    'inter.broker.listener.name': 'INSIDE',
  }
  const broker = await startTestBroker(t, { config })
  const { endpoints } = broker.server
  t.deepEqual(
    endpoints.map(({ host }) => host),
    ['127.0.0.1', 'localhost'],
  )
  t.not(endpoints[0].port, endpoints[1].port)
  for (const endpoint of endpoints) {
    const client = await broker.connect(`127.0.0.1:${endpoint.port}`)
    const named = [
      ...(await client.send(MetadataApi, 12, { topics: [] })).brokers,
      ...(await client.send(DescribeClusterApi, 1)).brokers,
      await client.send(FindCoordinatorApi, 3, { key: 'group' }),
    ]
    t.deepEqual(
      named.map(addressOf),
      Array.from({ length: 3 }, () => addressOf(endpoint)),
    )
  }
})

onLinux(test)('localhost is loopback only', async (t) => {
  const broker = await startTestBroker(t, { config: { listeners: 'PLAINTEXT://localhost:0' } })
  const [{ port }] = broker.server.endpoints
  await t.notThrowsAsync(broker.connect(`127.0.0.1:${port}`))
  // Any other address of the machine would be refused alike; every Linux has this one.
  await t.throwsAsync(broker.connect(`127.0.0.2:${port}`), { code: 'ECONNREFUSED' })
})

test('a host that is not this machine ends the start, and frees the folder', async (t) => {
  const broker = await startTestBroker(t)
  await broker.stop()
  // An address that is reserved for documentation. Binding it sends nothing.
  const config = { listeners: 'PLAINTEXT://192.0.2.1:0' }
  await t.throwsAsync(startTestBroker(t, { config, dataDir: broker.dataDir }), {
    name: 'StartError',
    message: /listener PLAINTEXT.*not an address of this machine/,
  })
  await t.notThrowsAsync(broker.start())
})
