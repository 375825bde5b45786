import { ErrorCode } from '#dist/protocol/errors.js'
import { FetchApi } from '#dist/protocol/generated/apis.js'

import { recordsOf } from '../client.js'
import { ask } from '../link.js'
import { addressOf, type Topic, type Topics } from '../topics.js'
import { until } from '../until.js'
import type { Write } from './prober.js'

const MAX_BYTES = 1 << 20

/** Throws unless each acknowledged record is at the offset that its answer named. */
export async function assertAllThere(
  topics: Topics,
  topic: Topic,
  writes: readonly Write[],
): Promise<void> {
  for (let partition = 0; partition < topic.partitions; partition++) {
    const values = await readPartition(topics, topic, partition)
    const lost = writes.filter((it) => it.partition === partition && values[it.offset] !== it.value)
    if (lost.length === 0) continue
    throw new Error(
      `${lost.length} acknowledged records are missing from partition ${partition}, ` +
        `the first at offset ${lost[0]?.offset}`,
    )
  }
}

/** By offset. The leader may change meanwhile. */
async function readPartition(topics: Topics, topic: Topic, partition: number) {
  const values: (string | undefined)[] = []
  const readOn = async () => {
    const metadata = await topics.describe([topic])
    const state = metadata.topics[0]?.partitions.find((it) => it.partitionIndex === partition)
    const leader = metadata.brokers.find(({ nodeId }) => nodeId === state?.leaderId)
    if (leader === undefined) return false
    const partitions = [{ partition, fetchOffset: values.length, partitionMaxBytes: MAX_BYTES }]
    const request = { maxBytes: MAX_BYTES, topics: [{ topic: topic.name, partitions }] }
    const result = (await ask(addressOf(leader), FetchApi, 12, request)).responses[0]?.partitions[0]
    if (result?.errorCode !== ErrorCode.NONE) return false
    for (const { offset, value } of await recordsOf(result.records as Buffer)) {
      values[offset] = value?.toString()
    }
    return values.length >= result.highWatermark
  }
  await until(`partition ${partition} was read back`, readOn)
  return values
}
