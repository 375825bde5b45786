import type { MetadataImage, TopicImage } from '../../metadata/image.js'
import type { BrokerIds } from './draft.js'

/**
 * What one topic's settings mean for its partitions. Each broker has its own defaults, and any
 * replica may come to lead, so each answer is the safest among the replicas.
 */
export class TopicRules {
  readonly #image: MetadataImage
  readonly #configs: TopicImage['configs']

  constructor(image: MetadataImage, { configs }: TopicImage) {
    this.#image = image
    this.#configs = configs
  }

  /** With this many in sync, some leader would move the high watermark. */
  lowestMinIsr(replicas: BrokerIds): number {
    return replicas.reduce((low, id) => Math.min(low, this.#minIsrOn(id) ?? low), Infinity)
  }

  /** With this many in sync, every leader would take writes. */
  highestMinIsr(replicas: BrokerIds): number {
    return replicas.reduce((high, id) => Math.max(high, this.#minIsrOn(id) ?? high), 1)
  }

  allowsUncleanElection(replicas: BrokerIds): boolean {
    const brokers = replicas.flatMap((id) => this.#image.brokers.get(id) ?? [])
    return (
      brokers.length > 0 &&
      brokers.every(({ id, uncleanLeaderElection }) => {
        const text = this.#dynamic(id, 'unclean.leader.election.enable')
        return text === undefined ? uncleanLeaderElection : text.trim().toLowerCase() === 'true'
      })
    )
  }

  /** A broker that is not registered cannot lead, so it has no say. */
  #minIsrOn(id: number): number | undefined {
    const broker = this.#image.brokers.get(id)
    return broker && Number(this.#dynamic(id, 'min.insync.replicas') ?? broker.minInSyncReplicas)
  }

  /** Both settings have one name for topics and for brokers. */
  #dynamic(brokerId: number, name: string): string | undefined {
    return this.#configs[name] ?? this.#image.brokerSetting(brokerId, name)
  }
}
