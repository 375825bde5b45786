import { once } from 'node:events'
import { createServer } from 'node:net'
import test from 'ava'
import { ClusterClient } from '#dist/client/cluster-client.js'
import { ConnectionError } from '#dist/client/errors.js'
import { firstAnswer } from '#dist/client/first-answer.js'
import { ApiVersionsApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'
import { Writer } from '#dist/protocol/writer.js'
import { startTestBroker } from '../support/broker.mjs'

async function clientOf(t, address) {
  const client = new ClusterClient([address])
  t.teardown(() => client.close())
  await client.connect()
  return client
}

/** Serves Metadata 8, whose header has no tagged fields, with this many partitions. */
async function startLargeCluster(t, count) {
  const ids = [1, 2, 3]
  const partitions = Array.from({ length: count }, (_, partitionIndex) => {
    const replicas = { replicaNodes: ids, isrNodes: ids, offlineReplicas: [] }
    return { errorCode: 0, partitionIndex, leaderId: 1, leaderEpoch: 0, ...replicas }
  })
  const topics = [{ errorCode: 0, name: 'wide', topicId: ZERO_UUID, isInternal: false, partitions }]
  const versions = { errorCode: 0, apiKeys: [{ apiKey: 3, minVersion: 8, maxVersion: 8 }] }
  const server = createServer((socket) => {
    socket
      .on('error', () => {})
      .on('data', (request) => {
        const writer = new Writer()
        writer.int32(0)
        writer.int32(request.readInt32BE(8))
        if (request.readInt16BE(4) === ApiVersionsApi.key)
          ApiVersionsApi.codec.encodeResponse(writer, 0, versions)
        else
          MetadataApi.codec.encodeResponse(writer, 8, {
            brokers: [],
            clusterId: null,
            controllerId: -1,
            topics,
          })
        writer.buffer.writeInt32BE(writer.offset - 4)
        socket.write(writer.buffer.subarray(0, writer.offset))
      })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  return { host: '127.0.0.1', port: server.address().port }
}

test('it reads metadata with more elements than a request may have', async (t) => {
  const client = await clientOf(t, await startLargeCluster(t, 100_000))
  t.is((await client.metadata()).topics[0].partitions.length, 100_000)
})

test('each lane has its own connection, which is made again after a failure', async (t) => {
  const { server } = await startTestBroker(t, { config: { 'offsets.topic.num.partitions': 1 } })
  const client = await clientOf(t, server.endpoints[0])
  const [common, own] = [await client.broker(1), await client.broker(1, 'own')]
  t.not(own, common)
  t.is(await client.retrying(() => client.coordinator('group', 'g', 'own')), own)
  own.close()
  t.true((await client.broker(1, 'own')).isOpen)
  client.close()
  t.false(common.isOpen)
})

test('the first answer passes over those who fail or are silent', async (t) => {
  const answers = {
    fails: () => Promise.reject(new ConnectionError('refused')),
    silent: () => new Promise(() => {}),
    works: () => Promise.resolve('answer'),
  }
  const ask = (name) => answers[name]()
  t.is(await firstAnswer(['fails', 'silent', 'works'], 1, ask), 'answer')
  await t.throwsAsync(firstAnswer(['fails', 'fails'], 1, ask), { message: 'refused. refused' })
})
