import { brokersOn } from '../metadata/endpoints.js'
import type { MetadataImage } from '../metadata/image.js'
import type { LeaderIdAndEpoch, NodeEndpoint } from '../protocol/generated/fetch.js'
import type { LocalTopic } from '../replication/local-topic.js'

/** Tells a client that came to the wrong broker where to go, which saves it a Metadata request (KIP-951). */
export class LeaderHints {
  private readonly leaderIds = new Set<number>()

  leaderOf(topic: LocalTopic | undefined, index: number): LeaderIdAndEpoch | undefined {
    const state = topic?.image.partitions[index]
    if (state === undefined) return undefined
    this.leaderIds.add(state.leader)
    return { leaderId: state.leader, leaderEpoch: state.leaderEpoch }
  }

  /** Of the leaders that have been named. */
  endpoints(image: MetadataImage, listenerName: string): NodeEndpoint[] {
    return brokersOn(image, listenerName)
      .filter(({ id }) => this.leaderIds.has(id))
      .map(({ id, ...address }) => ({ nodeId: id, ...address }))
  }
}
