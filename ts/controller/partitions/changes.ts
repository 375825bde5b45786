import { MetadataDelta } from '../../metadata/delta.js'
import {
  type MetadataImage,
  NO_LEADER,
  type PartitionImage,
  type TopicImage,
} from '../../metadata/image.js'
import { effectiveMinIsr } from '../../metadata/min-isr.js'
import type { MetadataRecord, PartitionRecord } from '../../metadata/records.js'
import { quoted } from '../../logging/printable.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { type Decision, type Notice, sampleOf } from '../decision.js'
import { type BrokerIds, draftOf, finish, type PartitionDraft, setIsr } from './draft.js'
import { elect, type Risk } from './election.js'
import { completeReassignment } from './reassignment.js'
import { TopicRules } from './topic-rules.js'

type News = Risk | 'moving' | 'moved'

const NOTICES: Readonly<Record<News, Omit<Notice, 'fields'>>> = {
  moving: { level: 'info', message: 'A reassignment has begun' },
  moved: { level: 'info', message: 'A reassignment has ended' },
  soleReplica: {
    level: 'info',
    message: 'The only replica leads again after an unclean stop, with what its disk has kept',
  },
  recovery: {
    level: 'warn',
    message: 'No replica was known to be complete, so the longest log leads: records may be lost',
  },
  unclean: {
    level: 'warn',
    message: 'An unclean election chose a replica that was out of sync: records may be lost',
  },
}

/** It may throw ApiError, which leaves the partition as it was. */
export type Edit = (draft: PartitionDraft, rules: TopicRules) => void

/**
 * The partitions that one decision changes. Whatever the edit, the same steps follow it: inactive
 * brokers leave the ISR, a reassignment completes, a leader is elected, and the ELR is cleared if
 * the high watermark can move. So no decider can leave a partition in an unsafe state.
 */
export class PartitionChanges {
  /** With the decision's changes to brokers and settings, and without those to partitions. */
  readonly image: MetadataImage
  readonly #causes: readonly MetadataRecord[]
  /** By topic id and index. */
  readonly #changed = new Map<string, Map<number, PartitionRecord>>()
  readonly #news = new Map<News, string[]>()

  constructor(image: MetadataImage, causes: readonly MetadataRecord[] = []) {
    this.image =
      causes.length === 0 ? image : new MetadataDelta(image).replay(causes).apply(image.offset)
    this.#causes = causes
  }

  /** Gives the new state. Throws ApiError if there is no such partition. */
  change(topic: TopicImage, index: number, edit?: Edit, forcesUnclean = false): PartitionImage {
    const stored = topic.partitions[index]
    if (!stored) {
      throw new ApiError(
        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
        `Topic ${quoted(topic.name)} has no partition ${index}.`,
      )
    }
    const changed = this.#changed.get(topic.id) ?? new Map<number, PartitionRecord>()
    const draft = draftOf(changed.get(index)?.state ?? stored)
    const rules = new TopicRules(this.image, topic)
    edit?.(draft, rules)
    const risk = this.#settle(draft, rules, forcesUnclean)
    if (risk) this.#note(risk, topic, index)
    const state = finish(draft)
    if (isMoving(state) !== isMoving(draft.before)) {
      this.#note(isMoving(state) ? 'moving' : 'moved', topic, index)
    }
    if (state !== stored) {
      changed.set(index, { type: 'partition', topicId: topic.id, index, state })
      this.#changed.set(topic.id, changed)
    }
    return state
  }

  /** Changes each partition that has a replica on one of these brokers. */
  changeOn(brokerIds: BrokerIds, edit?: Edit): this {
    for (const topic of this.image.topics()) {
      topic.partitions.forEach(({ replicas }, index) => {
        if (replicas.some((id) => brokerIds.includes(id))) this.change(topic, index, edit)
      })
    }
    return this
  }

  decision<Response>(response: Response, notices: readonly Notice[] = []): Decision<Response> {
    const own = Array.from(this.#news, ([news, names]) => ({
      ...NOTICES[news],
      fields: { count: names.length, partitions: sampleOf(names) },
    }))
    const records = [...this.#causes]
    for (const changed of this.#changed.values()) {
      for (const record of changed.values()) records.push(record)
    }
    return { records, response, notices: [...notices, ...own] }
  }

  #settle(draft: PartitionDraft, rules: TopicRules, forcesUnclean: boolean): Risk | undefined {
    const { image } = this
    const active = draft.isr.filter((id) => image.isActive(id))
    if (active.length < draft.isr.length) setIsr(draft, active)
    completeReassignment(draft, rules)
    const risk = draft.leader === NO_LEADER ? elect(draft, image, rules, forcesUnclean) : undefined
    // A leader from outside the ISR may be all that a reassignment waited for.
    completeReassignment(draft, rules)

    if (draft.elr.length + draft.lastKnownElr.length === 0) return risk
    const minIsr = effectiveMinIsr(draft, rules.lowestMinIsr(draft.replicas))
    if (draft.isr.length < minIsr) return risk
    draft.elr = []
    draft.lastComplete = []
    // After a power cut the ISR is full of dead brokers. Recovery must wait for one that was the
    // first to register again, and is not yet unfenced.
    draft.lastKnownElr =
      draft.before.isr.length < minIsr
        ? []
        : draft.lastKnownElr.filter((id) => image.brokers.get(id)?.fenced)
    return risk
  }

  #note(news: News, topic: TopicImage, index: number): void {
    const names = this.#news.get(news) ?? []
    this.#news.set(news, names)
    names.push(`${topic.name}-${index}`)
  }
}

function isMoving({ adding, removing }: PartitionImage): boolean {
  return adding !== undefined || removing !== undefined
}
