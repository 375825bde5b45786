// Short forms of the requests that many cases send. A topic is `{ name, id }`.

export const MIB = 1024 * 1024
export const HOUR_MS = 60 * 60 * 1000
export const LATEST = -1

/** Records carry times near this one: never the broker's own clock, and too young for retention. */
export const YESTERDAY = Date.now() - 24 * HOUR_MS

export const ILLEGAL_NAMES = ['', '.', '..', '../x', 'a b', 'größe', 'a\u0000', 'x'.repeat(250)]
export const UNKNOWN_ID = 'dW5rbm93bi10b3BpYy1pZA'

/** One record for each number, that many milliseconds after YESTERDAY. */
export function recordsAt(...times) {
  return times.map((ms) => ({ key: `key ${ms}`, value: `value ${ms}`, timestamp: YESTERDAY + ms }))
}

export function topicData({ name, id }, partitionData) {
  return { name, topicId: id, partitionData }
}

export function produceRequest(topic, partitionData, fields) {
  return { acks: -1, timeoutMs: 30_000, topicData: [topicData(topic, partitionData)], ...fields }
}

export function fetchTopic({ name, id }, partitions = [{}]) {
  return {
    topic: name,
    topicId: id,
    partitions: partitions.map((partition) => ({ partitionMaxBytes: MIB, ...partition })),
  }
}

export function fetchRequest(topic, partitions, fields) {
  return { topics: [fetchTopic(topic, partitions)], ...fields }
}

export function listOffsetsRequest({ name }, partitions, fields) {
  const asked = partitions.map((partition) => ({ timestamp: LATEST, ...partition }))
  return { replicaId: -1, timeoutMs: 30_000, topics: [{ name, partitions: asked }], ...fields }
}
