import type { MetadataImage, TopicImage } from './image.js'

/** The side of a replica fetch that a throttle holds back (KIP-73). */
export type ReplicationRole = 'leader' | 'follower'

/** A list may name thousands of replicas, and each fetch asks about many. */
const parsedLists = new WeakMap<TopicImage['configs'], Record<ReplicationRole, Set<string>>>()

/** In bytes a second, for all of a broker's throttled replicas together. */
export function replicationThrottleRate(
  image: MetadataImage,
  brokerId: number,
  role: ReplicationRole,
): number | undefined {
  const text = image.brokerSetting(brokerId, `${role}.replication.throttled.rate`)
  return text === undefined ? undefined : Number(text)
}

/** Whether the topic's settings list this replica. One that is in sync is never held back. */
export function isThrottled(
  { configs }: TopicImage,
  index: number,
  brokerId: number,
  role: ReplicationRole,
): boolean {
  let lists = parsedLists.get(configs)
  if (!lists) {
    lists = { leader: listed(configs, 'leader'), follower: listed(configs, 'follower') }
    parsedLists.set(configs, lists)
  }
  const replicas = lists[role]
  return replicas.size > 0 && (replicas.has('*') || replicas.has(`${index}:${brokerId}`))
}

function listed(configs: TopicImage['configs'], role: ReplicationRole): Set<string> {
  const items = configs[`${role}.replication.throttled.replicas`]?.match(/\*|\d+:\d+/g) ?? []
  return new Set(items.map((item) => item.replaceAll(/\d+/g, (digits) => `${Number(digits)}`)))
}
