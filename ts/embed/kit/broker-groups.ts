// The test kit's work on groups, in a broker's thread.
import type { BrokerContext } from '../../apis/handler.js'
import type { Call, Outcome } from '../../coordinator/outcome.js'
import type { GroupShard } from '../../groups/group-shard.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import { CONSUMER_PROTOCOL_TYPE, decodeAssignment } from '../../protocol/consumer-protocol.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { DescribedGroup as ConsumerGroup } from '../../protocol/generated/consumer-group-describe.js'
import type { DescribedGroup as ClassicGroup } from '../../protocol/generated/describe-groups.js'
import type { OffsetFetchResponseGroup } from '../../protocol/generated/offset-fetch.js'

/** In it, each of these APIs names topics, tells of a missing group, and takes many members. */
const VERSION = 6

export interface MemberView {
  readonly clientId: string
  readonly assigned: readonly { readonly topic: string; readonly partitions: readonly number[] }[]
}

export interface GroupView {
  /** Kafka's word for it. One that does not exist is `Dead`. */
  readonly state: string
  readonly members: readonly MemberView[]
  /** By topic and partition. */
  readonly offsets: ReadonlyMap<string, ReadonlyMap<number, number>>
}

/** Null unless this broker coordinates the group, and has loaded it. */
export async function describeGroup(
  broker: BrokerContext,
  groupId: string,
): Promise<GroupView | null> {
  if (broker.metadata.image.topicByName(GROUP_METADATA_TOPIC) === undefined) {
    return { state: 'Dead', members: [], offsets: new Map() }
  }
  const all = { groupId, memberId: null, memberEpoch: -1, topics: null, requireStable: false }
  const [classic, consumer, committed] = await Promise.all([
    ask<ClassicGroup>(broker, groupId, (shard, call) => shard.describeGroup(groupId, call)),
    ask<ConsumerGroup>(broker, groupId, (shard, call) =>
      shard.describeConsumerGroup(groupId, call),
    ),
    ask<OffsetFetchResponseGroup>(broker, groupId, (shard, call) => shard.fetchOffsets(all, call)),
  ])
  if (classic === null || consumer === null || committed === null) return null
  const offsets = committed.topics.map(({ name, partitions }) => {
    const byIndex = partitions.map((it) => [it.partitionIndex, it.committedOffset] as const)
    return [name, new Map(byIndex)] as const
  })
  const view = consumer.errorCode === ErrorCode.NONE ? consumerView(consumer) : classicView(classic)
  return { ...view, offsets: new Map(offsets) }
}

/** Removes every member of the groups that are coordinated here. False while some are not loaded. */
export async function emptyGroups(broker: BrokerContext): Promise<boolean> {
  const all = { statesFilter: [], typesFilter: [] }
  const lists = await Promise.all(
    broker.groups.occupiedPartitions.map((index) =>
      ask<unknown>(broker, index, (shard, call) => shard.listGroups(all, call)),
    ),
  )
  const groups = broker.groups.loadedShards.flatMap((shard) => [...shard.groups.values()])
  const leaving = groups.filter(({ members }) => members.size > 0)
  const left = await Promise.all(
    leaving.map(({ groupId, members }) => {
      const identities = [...members.keys()].map((memberId) => {
        return { memberId, groupInstanceId: null, reason: 'it was in a snapshot' }
      })
      const request = { groupId, memberId: '', members: identities }
      return ask<unknown>(broker, groupId, (shard, call) => shard.leaveGroup(request, call))
    }),
  )
  return ![...lists, ...left].includes(null)
}

function classicView({ groupState: state, protocolType, members }: ClassicGroup) {
  const views = members.map(({ clientId, memberAssignment }): MemberView => {
    const isConsumer = protocolType === CONSUMER_PROTOCOL_TYPE
    const assignment = isConsumer ? decodeAssignment(memberAssignment) : undefined
    return { clientId, assigned: assignment?.assignedPartitions ?? [] }
  })
  return { state, members: views }
}

function consumerView({ groupState: state, members }: ConsumerGroup) {
  const views = members.map(({ clientId, assignment }): MemberView => {
    const assigned = assignment.topicPartitions.map(({ topicName: topic, partitions }) => {
      return { topic, partitions }
    })
    return { clientId, assigned }
  })
  return { state, members: views }
}

function ask<Answer>(
  { groups }: BrokerContext,
  key: string | number,
  apply: (shard: GroupShard, call: Call<Answer>) => Outcome,
): Promise<Answer | null> {
  return groups.ask(key, apply, VERSION)
}
