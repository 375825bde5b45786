import { MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { buildBatch } from './batches.mjs'
import { connect } from './client.mjs'

export async function ask(address, api, version, request) {
  const client = await connect(address)
  try {
    return await client.send(api, version, request)
  } finally {
    await client.close()
  }
}

/** The Metadata response for every topic. */
export function metadataOf(address) {
  return ask(address, MetadataApi, 12, { topics: null })
}

/** Writes one record to partition 0 with acks=all, and gives that partition's answer. */
export async function produceOne(address, topic, value = 'hello') {
  const records = buildBatch({ records: [{ value: Buffer.from(value), timestamp: Date.now() }] })
  const { responses } = await ask(address, ProduceApi, 9, {
    acks: -1,
    timeoutMs: 30_000,
    topicData: [{ name: topic, partitionData: [{ index: 0, records }] }],
  })
  return responses[0].partitionResponses[0]
}
