import type { Logger } from '../../logging/logger.js'
import type { MetadataImage } from '../../metadata/image.js'
import { ErrorCode, errorName } from '../../protocol/errors.js'
import { ControllerQueue, type QueueServices, unlessOutdated } from '../controller-link.js'
import type { Partition } from '../partition.js'
import type { IsrMember, IsrTracker } from './isr-tracker.js'

/** The only answers which prove that a request was not applied. */
const REFUSALS: ReadonlySet<number> = new Set([
  ErrorCode.INELIGIBLE_REPLICA,
  ErrorCode.INVALID_REQUEST,
  ErrorCode.STALE_BROKER_EPOCH,
])

/** The controller has a newer state, which settles the proposal when it arrives. */
const SETTLED_BY_METADATA: ReadonlySet<number> = new Set([
  ErrorCode.NONE,
  ErrorCode.INVALID_UPDATE_VERSION,
  ErrorCode.NEW_LEADER_ELECTED,
  ErrorCode.UNKNOWN_TOPIC_ID,
])

interface Sent {
  readonly partition: Partition
  readonly tracker: IsrTracker
  readonly isr: readonly IsrMember[]
}

/** Takes leaders' proposed ISRs to the controller, and repeats each until it has an outcome. */
export class IsrUpdater {
  private readonly queue: ControllerQueue<Partition>

  constructor(
    private readonly services: QueueServices,
    private readonly metadata: { readonly image: MetadataImage },
    private readonly logger: Logger,
  ) {
    this.queue = new ControllerQueue(services, (identity, items) => this.send(identity, items))
  }

  submit(partition: Partition): void {
    this.queue.add(partition)
  }

  private async send(identity: IsrMember, partitions: Partition[]): Promise<Partition[]> {
    const sent = partitions.flatMap((partition): Sent[] => {
      const { tracker } = partition
      return tracker?.proposal === undefined ? [] : [{ partition, tracker, isr: tracker.proposal }]
    })
    if (sent.length === 0) return []
    const asking = this.services.controller.ask('alterPartitions', {
      ...identity,
      partitions: sent.map(({ partition: { topicId, index }, tracker: { state }, isr }) => {
        const { leaderEpoch, partitionEpoch } = state
        return { topicId, index, leaderEpoch, partitionEpoch, isr }
      }),
    })
    const reply = await unlessOutdated(this.metadata.image, asking)
    const codeOf = (at: number) => (reply.ok ? reply.response.errorCodes[at] : reply.errorCode)
    return sent
      .filter((item, at) => this.needsRetry(item, codeOf(at) ?? ErrorCode.UNKNOWN_SERVER_ERROR))
      .map(({ partition }) => partition)
  }

  private needsRetry({ partition, tracker, isr }: Sent, errorCode: number): boolean {
    if (tracker.proposal !== isr || SETTLED_BY_METADATA.has(errorCode)) return false
    this.logger.debug({ ...partition.name, error: errorName(errorCode) }, 'An ISR change failed')
    if (errorCode === ErrorCode.FENCED_LEADER_EPOCH) {
      // This broker may be cut off from the metadata that would tell it so.
      partition.noteDeposed()
      return false
    }
    if (!REFUSALS.has(errorCode)) {
      tracker.noteUnanswered()
      return true
    }
    const hasProposal = tracker.noteRefusal()
    partition.noteProgress()
    return hasProposal
  }
}
