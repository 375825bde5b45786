import { once } from 'node:events'
import net from 'node:net'
import test from 'ava'
import * as apis from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'

const { ApiVersionsApi } = apis
const software = { clientSoftwareName: 'test', clientSoftwareVersion: '1.0' }

async function advertised(t) {
  const client = await (await startTestBroker(t)).connect()
  const { apiKeys } = await client.send(ApiVersionsApi, 3, software)
  return (name, version) => {
    const range = apiKeys.find(({ apiKey }) => apiKey === apis[`${name}Api`].key)
    return range.minVersion <= version && version <= range.maxVersion
  }
}

test('a version that is too new gets our range in the oldest layout, on the same connection', async (t) => {
  const broker = await startTestBroker(t)
  const socket = net.connect(broker.server.endpoints[0])
  t.teardown(() => socket.destroy())
  const ask = async (request) => {
    socket.write(Buffer.from(request.replaceAll(' ', ''), 'hex'))
    return (await once(socket, 'data'))[0].toString('hex')
  }
  const max = ApiVersionsApi.maxVersion.toString(16).padStart(4, '0')
  // The body is nonsense, and must be left unread.
  t.is(
    await ask('0000000d 0012 0063 00000007 ffff ffffff'),
    `000000100000000700230000000100120000${max}`,
  )
  // Flexible, yet the header has no tagged fields: the error code follows the correlation id.
  t.regex(
    await ask('00000010 0012 0003 00000008 ffff 00 0261 0231 00'),
    /^.{8}000000080000[0-9a-f]{2}00000000/,
  )
})

const NEEDS = {
  'librdkafka before 2.11.1': {
    Produce: [0, 3, 7],
    Fetch: [4, 10],
    ListOffsets: [1],
    FindCoordinator: [0],
    InitProducerId: [0],
    ApiVersions: [0],
  },
  KafkaJS: {
    ApiVersions: [2],
    Produce: [7],
    Fetch: [11],
    ListOffsets: [3],
    Metadata: [6],
    CreateTopics: [3],
  },
  'kafka-go': {
    Metadata: [1, 6],
    ListOffsets: [1],
    FindCoordinator: [0],
    CreateTopics: [2],
    Produce: [7],
    Fetch: [10],
  },
  '@platformatic/kafka': {
    ApiVersions: [3],
    Metadata: [9, 12],
    Fetch: [12],
    FindCoordinator: [4],
    CreateTopics: [7],
    Produce: [9],
  },
  'franz-go, with topic ids': { Metadata: [10], Fetch: [13], Produce: [13] },
}

for (const [client, needs] of Object.entries(NEEDS)) {
  test(`the versions that are fixed in ${client} are advertised`, async (t) => {
    const covers = await advertised(t)
    for (const [name, versions] of Object.entries(needs)) {
      for (const version of versions) t.true(covers(name, version), `${name} ${version}`)
    }
  })
}
