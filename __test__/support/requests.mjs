// Produce, Fetch and ListOffsets for one partition, on a client from client.mjs.

import assert from 'node:assert/strict'
import { errorName } from '#dist/protocol/errors.js'
import { FetchApi, ListOffsetsApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { buildBatch, parseBatches } from './batches.mjs'

export const MIB = 1024 * 1024

export const batchOf = (values, fields) =>
  buildBatch({ records: values.map((value) => ({ value })), ...fields })

export function produceRequest(
  topic,
  records,
  { partition = 0, acks = -1, timeoutMs = 60_000, transactionalId = null } = {},
) {
  return {
    transactionalId,
    acks,
    timeoutMs,
    topicData: [{ name: topic, partitionData: [{ index: partition, records }] }],
  }
}

const withErrorName = (answer) => ({ ...answer, error: errorName(answer.errorCode) })

export async function produce(client, topic, records, { version = 12, ...options } = {}) {
  const { responses } = await client.send(
    ProduceApi,
    version,
    produceRequest(topic, records, options),
  )
  return withErrorName(responses[0].partitionResponses[0])
}

/** `options` holds fields of the request and of its partition alike. */
export function fetchRequest(topic, fetchOffset, options = {}) {
  const partitions = [{ fetchOffset, partitionMaxBytes: MIB, ...options }]
  return { minBytes: 1, topics: [{ topic, partitions }], ...options }
}

export async function fetch(client, topic, fetchOffset, { version = 12, ...options } = {}) {
  const { responses } = await client.send(
    FetchApi,
    version,
    fetchRequest(topic, fetchOffset, options),
  )
  return withErrorName(responses[0].partitions[0])
}

export const recordsOf = ({ records }) => parseBatches(records).flatMap((batch) => batch.records)

export const valuesOf = (partition) => recordsOf(partition).map(({ value }) => String(value))

/** Every value of a partition, at the index of its offset. */
export async function readAll(client, topic, options) {
  const values = []
  for (;;) {
    const partition = await fetch(client, topic, values.length, options)
    assert.equal(partition.error, 'NONE')
    if (values.length === partition.highWatermark) return values
    for (const { offset, value } of recordsOf(partition)) {
      assert.equal(offset, values.length)
      values.push(String(value))
    }
  }
}

export async function listOffset(client, topic, timestamp, { version = 9, ...options } = {}) {
  const topics = [{ name: topic, partitions: [{ timestamp, ...options }] }]
  const response = await client.send(ListOffsetsApi, version, { replicaId: -1, topics, ...options })
  return withErrorName(response.topics[0].partitions[0])
}
