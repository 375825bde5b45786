// A group as a case sees it. The API under test is asked at the case's version, and every other at
// its newest.

import {
  ConsumerGroupDescribeApi,
  DescribeGroupsApi,
  OffsetCommitApi,
  OffsetFetchApi,
} from '#dist/protocol/generated/apis.js'

import { until } from '../../../../support/until.mjs'
import { ClassicMember } from './classic-member.mjs'
import { ConsumerMember } from './consumer-member.mjs'

export const MAX_GROUP_SIZE = 4
/** For a deadline that a case waits out. No answer may depend on arriving before it. */
export const SHORT_TIMEOUT_MS = 200

/** Turns `run(group, broker, version)` into a case's `run`. */
export function inGroup(api, cases) {
  return cases.map(({ run, ...rest }) => ({
    ...rest,
    run: (broker, version) => run(new Group(broker, api, version), broker, version),
  }))
}

/** Names a topic in both ways, with the given partitions. */
export function topicWith({ name, id }, ...partitions) {
  return { name, topicId: id, partitions }
}

export function offsetAt(partitionIndex, committedOffset, fields) {
  return { partitionIndex, committedOffset, ...fields }
}

class Group {
  #api
  #version

  constructor(broker, api, version, id = broker.name('group')) {
    this.broker = broker
    this.id = id
    this.#api = api
    this.#version = version
  }

  sibling(suffix) {
    return new Group(this.broker, this.#api, this.#version, this.broker.name(suffix))
  }

  versionOf(api) {
    return api === this.#api ? this.#version : api.maxVersion
  }

  /** Like `ask`, but stays out of the transcript. */
  send(api, request, client = this.broker.client) {
    return client.send(api, this.versionOf(api), { groupId: this.id, ...request })
  }

  note(api, pending) {
    return this.broker.note(api, this.versionOf(api), pending)
  }

  ask(api, request, client) {
    return this.note(api, this.send(api, request, client))
  }

  /** A member that has yet to join. `fields` go into each of its requests. */
  async classic(name, fields) {
    return new ClassicMember(this, name, await this.broker.connect(name), fields)
  }

  /** Likewise for the consumer protocol, where `fields` go into the heartbeat that joins. */
  async consumer(name, topics, fields) {
    for (const topic of topics ?? []) if (topic.id) await this.untilCoordinatorKnows(topic)
    return new ConsumerMember(this, name, await this.broker.connect(name), topics, fields)
  }

  /** Set-up: Kafka's coordinator hears of a new topic some time after the rest of the broker. */
  untilCoordinatorKnows(topic) {
    const probe = new Group(this.broker, this.#api, this.#version, `probe-${topic.name}`)
    return new ConsumerMember(probe, 'probe', this.broker.client, [topic]).untilAssigned()
  }

  /** Gives classic members, `a` first and leading, that have joined and not yet synced. */
  async joined(...fieldsOfEach) {
    const members = []
    for (const [index, fields] of fieldsOfEach.entries()) {
      const member = await this.classic('abcd'[index], fields)
      await this.admit(member, members)
      members.push(member)
    }
    return members
  }

  /** As `joined`, and each has its assignment. */
  async stable(...fieldsOfEach) {
    const members = await this.joined(...fieldsOfEach)
    await this.syncAll(members)
    return members
  }

  /** A whole round of joins, in which `newcomer` is added to `members`. */
  async admit(newcomer, members) {
    if (members.length === 0) return newcomer.enter()
    const { answer } = await this.beginRebalance(newcomer, members.length + 1)
    await Promise.all([answer, ...members.map((member) => member.join())])
  }

  /** Returns once the newcomer's join waits for the others, in a group of then `size` members. */
  async beginRebalance(newcomer, size) {
    await newcomer.obtainId()
    const answer = newcomer.join()
    await this.untilState('PreparingRebalance', size)
    return { answer }
  }

  async syncAll([leader, ...followers]) {
    await leader.assign([leader, ...followers])
    for (const follower of followers) await follower.sync()
  }

  /** Leaves a classic group without members. */
  async emptied() {
    const [member] = await this.stable({})
    await member.leave()
  }

  untilState(state, size) {
    return until(async () => {
      const { groups } = await this.send(DescribeGroupsApi, { groups: [this.id] })
      const [{ groupState, members }] = groups
      return groupState === state && members.length === size
    })
  }

  /** Set-up: polls the description of a group on the consumer protocol. */
  untilDescribed(condition) {
    return until(async () => {
      const { groups } = await this.send(ConsumerGroupDescribeApi, { groupIds: [this.id] })
      return condition(groups[0]) && groups[0]
    })
  }

  describeClassic() {
    return this.ask(DescribeGroupsApi, { groups: [this.id] })
  }

  describeConsumer() {
    return this.ask(ConsumerGroupDescribeApi, { groupIds: [this.id] })
  }

  /** From outside the group, as an admin client commits, unless `fields` name a member. */
  commit(topics, fields) {
    return this.ask(OffsetCommitApi, { topics, ...fields })
  }

  /** `topics` is null for all; else each is from `topicWith`, with partition numbers. */
  fetchOffsets(topics, fields) {
    const asked = topics?.map((topic) => ({ ...topic, partitionIndexes: topic.partitions })) ?? null
    const group = { groupId: this.id, topics: asked, ...fields }
    return this.ask(OffsetFetchApi, { ...group, groups: [group] })
  }
}
