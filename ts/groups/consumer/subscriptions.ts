import { createHash } from 'node:crypto'
import { compileClientRegex, type ClientRegex } from '../../coordinator/client-regex.js'
import type { MetadataImage } from '../../metadata/image.js'
import { Tally } from '../tally.js'
import type { MemberMetadata } from './records.js'
import { type TopicViewer, TopicViewers } from './topic-viewers.js'

/** The topics that a group subscribes to and that exist. */
export interface SubscribedTopics {
  /** By topic id. */
  readonly partitionCounts: ReadonlyMap<string, number>
  /** Stored with the group's epoch, which rises when this changes. 0 stands for no topics. */
  readonly hash: number
}

interface Matches {
  readonly regex: ClientRegex
  readonly names: Set<string>
}

/** What a regular expression matches for the members that have the same rights. */
interface View {
  readonly pattern: string
  readonly names: ReadonlySet<string>
  readonly memberIds: string[]
}

/**
 * What the members of a consumer group subscribe to. What that comes to in the current image is
 * worked out on demand and kept until either changes. It needs no record: the hash covers it.
 */
export class Subscriptions {
  readonly #names = new Tally()
  readonly #patterns = new Tally()
  readonly #matches = new Map<string, Matches>()
  readonly #patternsByMember = new Map<string, string>()
  readonly #viewers = new TopicViewers()
  #topics: SubscribedTopics | undefined

  get patternCount(): number {
    return this.#patterns.size
  }

  replace(
    memberId: string,
    old: MemberMetadata | undefined,
    member: MemberMetadata | undefined,
  ): void {
    // In this order, a topic or pattern that both name is never without a subscriber.
    if (member) this.#count(member, 1)
    if (old) this.#count(old, -1)
    const pattern = member?.subscribedTopicRegex || undefined
    if (pattern === this.#patternsByMember.get(memberId)) return
    if (this.#viewers.isRestricted) this.#topics = undefined
    if (pattern) return void this.#patternsByMember.set(memberId, pattern)
    this.#patternsByMember.delete(memberId)
    this.#viewers.delete(memberId)
  }

  /** From now on the member's regular expression matches only what `viewer` may describe. */
  restrict(memberId: string, viewer: TopicViewer): void {
    if (!this.#patternsByMember.has(memberId)) return
    if (this.#viewers.set(memberId, viewer)) this.#topics = undefined
  }

  onTopicsChanged(names: ReadonlySet<string>, image: MetadataImage): void {
    for (const name of names) {
      if (this.#names.count(name) > 0) this.#topics = undefined
      for (const matches of this.#matches.values()) {
        if (!matches.regex.matches(name)) continue
        if (image.topicByName(name)) matches.names.add(name)
        else matches.names.delete(name)
        this.#topics = undefined
      }
    }
  }

  includes(name: string, image: MetadataImage): boolean {
    const topic = image.topicByName(name)
    return topic ? this.topics(image).partitionCounts.has(topic.id) : this.#names.count(name) > 0
  }

  /** Throws ApiError if a member's regular expression is not valid. */
  topics(image: MetadataImage): SubscribedTopics {
    return (this.#topics ??= this.#viewers.isRestricted
      ? this.#restrictedTopics(image)
      : this.#allTopics(image))
  }

  /** The member must be in the group. */
  topicIdsOf(memberId: string, member: MemberMetadata, image: MetadataImage): Set<string> {
    const { subscribedTopicNames: names, subscribedTopicRegex: pattern } = member
    const matches = pattern ? this.#visible(memberId, pattern, image) : []
    return new Set(partitionCountsOf([names, matches], image).keys())
  }

  #count(
    { subscribedTopicNames, subscribedTopicRegex: pattern }: MemberMetadata,
    step: 1 | -1,
  ): void {
    for (const name of subscribedTopicNames) {
      if (this.#names.add(name, step)) this.#topics = undefined
    }
    if (pattern && this.#patterns.add(pattern, step)) {
      this.#matches.delete(pattern)
      this.#topics = undefined
    }
  }

  #allTopics(image: MetadataImage): SubscribedTopics {
    const matches = Array.from(this.#patterns.names(), (each) => this.#matching(each, image))
    const partitionCounts = partitionCountsOf([this.#names.names(), ...matches], image)
    return { partitionCounts, hash: hashOf(partitionCounts) }
  }

  /** Members with the same rights and expression share one view, and most groups have just one. */
  #restrictedTopics(image: MetadataImage): SubscribedTopics {
    const views = new Map<string, View>()
    for (const [memberId, pattern] of this.#patternsByMember) {
      const key = JSON.stringify([this.#viewers.of(memberId)?.key, pattern])
      const view = views.get(key) ?? {
        pattern,
        names: new Set(this.#visible(memberId, pattern, image)),
        memberIds: [],
      }
      views.set(key, view)
      view.memberIds.push(memberId)
    }
    const lists = Array.from(views.values(), ({ names }) => names)
    const partitionCounts = partitionCountsOf([this.#names.names(), ...lists], image)
    // The epoch must also rise when one member gains or loses a topic that the group keeps.
    const exceptions = [...views.values()].flatMap(({ pattern, names, memberIds }) => {
      const withheld = [...this.#matching(pattern, image)].filter(
        (name) => !names.has(name) && partitionCounts.has(image.topicByName(name)?.id ?? ''),
      )
      return withheld.length > 0
        ? [JSON.stringify([memberIds.toSorted(), withheld.toSorted()])]
        : []
    })
    return { partitionCounts, hash: hashOf(partitionCounts, exceptions) }
  }

  #visible(memberId: string, pattern: string, image: MetadataImage): Iterable<string> {
    const viewer = this.#viewers.of(memberId)
    const matches = this.#matching(pattern, image)
    return viewer ? [...matches].filter((name) => viewer.mayDescribe(name)) : matches
  }

  #matching(pattern: string, image: MetadataImage): ReadonlySet<string> {
    let matches = this.#matches.get(pattern)
    if (!matches) {
      const regex = compileClientRegex(pattern, 'SubscribedTopicRegex')
      const names = image.topics().map(({ name }) => name)
      matches = { regex, names: new Set(names.filter((name) => regex.matches(name))) }
      this.#matches.set(pattern, matches)
    }
    return matches.names
  }
}

/** By topic id, for those of the names that a topic has. */
function partitionCountsOf(
  lists: readonly Iterable<string>[],
  image: MetadataImage,
): Map<string, number> {
  const partitionCounts = new Map<string, number>()
  for (const list of lists) {
    for (const name of list) {
      const topic = image.topicByName(name)
      if (topic) partitionCounts.set(topic.id, topic.partitions.length)
    }
  }
  return partitionCounts
}

/** 48 bits, which a number holds exactly. */
function hashOf(
  partitionCounts: ReadonlyMap<string, number>,
  exceptions: readonly string[] = [],
): number {
  if (partitionCounts.size === 0) return 0
  const lines = Array.from(partitionCounts, ([topicId, count]) => `${topicId} ${count}`)
  return createHash('sha256')
    .update([...lines, ...exceptions].toSorted().join('\n'))
    .digest()
    .readUIntBE(0, 6)
}
