// For tests in which a real client writes: records for it to send, and a look at what was stored.

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { FetchApi } from '#dist/protocol/generated/apis.js'

import { parseBatches } from './batches.mjs'
import { connect } from './client.mjs'

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))

/** As `parseBatches` gives them: null, empty, binary and large contents, and times out of order. */
export function sampleRecords(count) {
  const now = Date.now()
  const contents = (index) => [
    Buffer.from(`record ${index} größe `.repeat(10)),
    null,
    Buffer.alloc(0),
    EVERY_BYTE,
    Buffer.alloc(index % 100 === 4 ? 100_000 : 50, `${index}`),
  ]
  return Array.from({ length: count }, (_, offset) => ({
    offset,
    timestamp: now - ((offset * 7919) % 10_000),
    key: contents(offset)[offset % 4],
    value: contents(offset)[offset % 5],
    headers: contents(offset)
      .slice(0, offset % 3)
      .map((value, index) => ({ key: `header-${index}`, value })),
  }))
}

/** Every batch in partition 0 of a topic. */
export async function storedBatches(address, topic) {
  const client = await connect(address)
  const batches = []
  try {
    for (let fetchOffset = 0; ; fetchOffset = batches.at(-1).records.at(-1).offset + 1) {
      const topics = [{ topic, partitions: [{ fetchOffset, partitionMaxBytes: 1024 * 1024 }] }]
      const [partition] = (await client.send(FetchApi, 12, { topics })).responses[0].partitions
      assert.equal(errorName(partition.errorCode), 'NONE')
      if (fetchOffset === partition.highWatermark) return batches
      batches.push(...parseBatches(partition.records))
    }
  } finally {
    await client.close()
  }
}

export function codecsOf(batches) {
  return [...new Set(batches.map(({ compression }) => compression))]
}
