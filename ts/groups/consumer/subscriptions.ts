import { createHash } from 'node:crypto'
import { compileClientRegex, type ClientRegex } from '../../coordinator/client-regex.js'
import type { MetadataImage } from '../../metadata/image.js'
import { Tally } from '../tally.js'
import type { MemberMetadata } from './records.js'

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

/**
 * What the members of a consumer group subscribe to. What that comes to in the current image is
 * worked out on demand and kept until either changes. It needs no record: the hash covers it.
 */
export class Subscriptions {
  readonly #names = new Tally()
  readonly #patterns = new Tally()
  readonly #matches = new Map<string, Matches>()
  #topics: SubscribedTopics | undefined

  get patternCount(): number {
    return this.#patterns.size
  }

  add({ subscribedTopicNames, subscribedTopicRegex: pattern }: MemberMetadata, step: 1 | -1): void {
    for (const name of subscribedTopicNames) {
      if (this.#names.add(name, step)) this.#topics = undefined
    }
    if (pattern && this.#patterns.add(pattern, step)) {
      this.#matches.delete(pattern)
      this.#topics = undefined
    }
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
    if (!this.#topics) {
      const partitionCounts = this.#resolve(this.#names.names(), this.#patterns.names(), image)
      this.#topics = { partitionCounts, hash: hashOf(partitionCounts) }
    }
    return this.#topics
  }

  /** The member must be in the group. */
  topicIdsOf(member: MemberMetadata, image: MetadataImage): Set<string> {
    const patterns = member.subscribedTopicRegex ? [member.subscribedTopicRegex] : []
    return new Set(this.#resolve(member.subscribedTopicNames, patterns, image).keys())
  }

  #resolve(
    names: Iterable<string>,
    patterns: Iterable<string>,
    image: MetadataImage,
  ): Map<string, number> {
    const partitionCounts = new Map<string, number>()
    for (const list of [names, ...Array.from(patterns, (each) => this.#matching(each, image))]) {
      for (const name of list) {
        const topic = image.topicByName(name)
        if (topic) partitionCounts.set(topic.id, topic.partitions.length)
      }
    }
    return partitionCounts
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

/** 48 bits, which a number holds exactly. */
function hashOf(partitionCounts: ReadonlyMap<string, number>): number {
  if (partitionCounts.size === 0) return 0
  const lines = Array.from(partitionCounts, ([topicId, count]) => `${topicId} ${count}`)
  return createHash('sha256').update(lines.toSorted().join('\n')).digest().readUIntBE(0, 6)
}
