import type { MetadataImage, TopicImage } from '../../metadata/image.js'
import { isInternalTopic } from '../../metadata/topic-name.js'
import { type Notice, sampleOf } from '../decision.js'

/** Warns when the brokers' listeners begin to differ, and not again while they do. */
export function listenerNotices(before: MetadataImage, after: MetadataImage): Notice[] {
  const partial = partialListeners(after)
  if (partial.length === 0 || partialListeners(before).length > 0) return []
  const message =
    "The brokers' listeners differ: a client reaches only the brokers that have its listener, and only the partitions that they lead"
  return [{ level: 'warn', fields: { listeners: partial }, message }]
}

/** For a cluster of several brokers. Internal topics gain replicas by themselves. */
export function singleReplicaNotices(
  topics: readonly Pick<TopicImage, 'name' | 'partitions'>[],
): Notice[] {
  const names = topics
    .filter(({ partitions }) => partitions.some(({ replicas }) => replicas.length === 1))
    .map(({ name }) => name)
    .filter((name) => !isInternalTopic(name))
  if (names.length === 0) return []
  const message =
    'Topics with one replica stop with their broker and are lost with its disk: raise their replication factor'
  return [{ level: 'warn', fields: { count: names.length, topics: sampleOf(names) }, message }]
}

/** The names of the listeners that only some brokers have. */
function partialListeners({ brokers }: MetadataImage): string[] {
  const lists = Array.from(brokers.values(), ({ endpoints }) =>
    endpoints.map(({ listenerName }) => listenerName),
  )
  return [...new Set(lists.flat())].filter((name) => !lists.every((list) => list.includes(name)))
}
