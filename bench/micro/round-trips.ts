import assert from 'node:assert/strict'

import type { BrokerConfig } from '#dist/config/broker-config.js'
import { silentLogger } from '#dist/logging/logger.js'
import { ErrorCode } from '#dist/protocol/errors.js'
import { FetchApi, MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { BrokerServer } from '#dist/server/broker-server.js'

import { type Client, connect, smallBatch } from '../client.js'
import { fetchRequest, produceRequest } from './messages.js'
import type { Suite } from './suite.js'

const TOPIC = 'round-trips'

/** One request at a time to a whole broker, from a client on the broker's own thread. */
export async function timeRoundTrips(suite: Suite, config: BrokerConfig): Promise<void> {
  const server = await BrokerServer.start({ config, logger: silentLogger, topics: { [TOPIC]: {} } })
  try {
    const [endpoint] = server.endpoints
    assert.ok(endpoint)
    const client = await connect(`127.0.0.1:${endpoint.port}`)
    await timeRequests(suite, client).finally(() => client.close())
  } finally {
    await server.stop()
  }
}

async function timeRequests(suite: Suite, client: Client): Promise<void> {
  const lookUp = { topics: [{ name: TOPIC }] }
  const [topic] = (await client.send(MetadataApi, MetadataApi.maxVersion, lookUp)).topics
  assert.ok(topic)
  const batch = await smallBatch()

  const write = produceRequest(topic.topicId, 1, batch)
  let lastOffset = 0
  const produce = async () => {
    const { responses } = await client.send(ProduceApi, ProduceApi.maxVersion, write)
    const partition = responses[0]?.partitionResponses[0]
    assert.equal(partition?.errorCode, ErrorCode.NONE)
    lastOffset = partition.baseOffset
  }
  await produce()
  await suite.timeAsync('boundary: round trip of a Produce with one 100 B record', produce)

  const read = fetchRequest(topic.topicId, 1, lastOffset)
  await suite.timeAsync('boundary: round trip of a Fetch of the last record', async () => {
    const { responses } = await client.send(FetchApi, FetchApi.maxVersion, read)
    assert.equal(responses[0]?.partitions[0]?.records?.length, batch.length)
  })
}
