// Groups and their members, of both protocols.
import { didYouMean } from '../../logging/did-you-mean.js'
import { quoted } from '../../logging/printable.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import { CONSUMER_PROTOCOL_TYPE, decodeAssignment } from '../../protocol/consumer-protocol.js'
import { ErrorCode } from '../../protocol/errors.js'
import {
  ConsumerGroupDescribeApi,
  DeleteGroupsApi,
  DescribeGroupsApi,
  ListGroupsApi,
} from '../../protocol/generated/apis.js'
import type { ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check, NotFoundError } from '../errors.js'
import { inTopicOrder, type TopicPartitions } from '../topic-partition.js'
import { changeOnce, isRefusal } from './changes.js'

export interface ListedGroup {
  readonly groupId: string
  /** `classic` or `consumer` (KIP-848). Kafka also has `share` and `streams`. */
  readonly type: string
  /** `consumer`, `connect` and so on. Empty for a group that has only ever held offsets. */
  readonly protocolType: string
  readonly state: string
  readonly coordinator: number
}

export interface Member {
  readonly memberId: string
  readonly instanceId: string | null
  readonly clientId: string
  readonly host: string
  /** Empty unless the protocol type is `consumer`: others have layouts of their own. */
  readonly assignment: readonly TopicPartitions[]
}

export interface Group extends Omit<ListedGroup, 'coordinator'> {
  readonly assignor: string | null
  readonly members: readonly Member[]
}

export interface GroupList {
  /** In the order of the ids. */
  readonly groups: readonly ListedGroup[]
  /** False while some groups may have no coordinator, and so nobody to list them. */
  readonly isComplete: boolean
}

export function listGroups(client: ClusterClient): Promise<GroupList> {
  return client.retrying(async () => {
    const { brokers, topics } = await client.uncheckedMetadata([GROUP_METADATA_TOPIC])
    const lists = await Promise.all(brokers.map(({ nodeId }) => listOn(client, nodeId)))
    // During a move, two brokers may list a group.
    const byId = new Map(lists.flat().map((group) => [group.groupId, group]))
    return {
      groups: [...byId.values()].toSorted((a, b) => (a.groupId < b.groupId ? -1 : 1)),
      isComplete: topics.every(({ partitions }) =>
        partitions.every(({ leaderId }) => leaderId >= 0),
      ),
    }
  })
}

/** Undefined if there is none. */
export async function findGroup(
  client: ClusterClient,
  groupId: string,
): Promise<Group | undefined> {
  if (await hasNeverHadGroups(client)) return undefined
  return client.retrying(async () => {
    const coordinator = await client.coordinator('group', groupId)
    return (await asClassic(coordinator, groupId)) ?? asConsumerGroup(coordinator, groupId)
  })
}

export async function existingGroup(client: ClusterClient, groupId: string): Promise<Group> {
  const group = await findGroup(client, groupId)
  if (group === undefined) throw await noGroup(client, groupId)
  return group
}

/** The error for a group that `findGroup` did not find, which names the nearest that exists. */
export async function noGroup(client: ClusterClient, groupId: string): Promise<Error> {
  const { groups } = await listGroups(client)
  const type = groups.find((group) => group.groupId === groupId)?.type
  if (type !== undefined && type !== 'classic' && type !== 'consumer') {
    return new Error(`${quoted(groupId)} is a ${type} group, which only Kafka's own tools manage.`)
  }
  const hint = didYouMean(
    groupId,
    groups.map((group) => group.groupId),
  )
  return new NotFoundError(`The cluster has no group ${quoted(groupId)}.${hint}`)
}

/** With its offsets. The coordinator refuses while it has members. */
export async function deleteGroup(client: ClusterClient, groupId: string): Promise<void> {
  const failure = `Cannot delete the group ${quoted(groupId)}`
  try {
    await changeOnce(client, failure, 'Delete', [ErrorCode.GROUP_ID_NOT_FOUND], async () => {
      const coordinator = await client.coordinator('group', groupId)
      return (await coordinator.send(DeleteGroupsApi, { groupsNames: [groupId] })).results
    })
  } catch (error) {
    throw isRefusal(error, ErrorCode.NON_EMPTY_GROUP) ? groupInUse(groupId) : error
  }
}

export function groupInUse(groupId: string): Error {
  return new Error(
    `The group ${quoted(groupId)} has members. Stop them first; one that has crashed counts ` +
      'until its session ends.',
  )
}

/** To ask for a coordinator would create the offsets topic, which a mere look should not do. */
async function hasNeverHadGroups(client: ClusterClient): Promise<boolean> {
  const { topics } = await client.retrying(() => client.uncheckedMetadata([GROUP_METADATA_TOPIC]))
  return topics.some(({ errorCode }) => errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
}

async function listOn(client: ClusterClient, brokerId: number): Promise<ListedGroup[]> {
  const response = await (await client.broker(brokerId)).send(ListGroupsApi, {})
  check(response, `Cannot list the groups of broker ${brokerId}`)
  return response.groups.map(({ groupId, groupType, protocolType, groupState }) => ({
    groupId,
    // Brokers that do not give the type have only this one.
    type: groupType.toLowerCase() || 'classic',
    protocolType,
    state: groupState,
    coordinator: brokerId,
  }))
}

async function asClassic(coordinator: Connection, groupId: string): Promise<Group | undefined> {
  const [group] = (await coordinator.send(DescribeGroupsApi, { groups: [groupId] })).groups
  if (!group || group.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return undefined
  check(group, `Cannot describe the group ${quoted(groupId)}`)
  // Before version 6, this is how a broker says that it has no such group.
  if (group.groupState === 'Dead') return undefined
  const { protocolType } = group
  const assignmentIn = (bytes: Buffer) =>
    protocolType === CONSUMER_PROTOCOL_TYPE ? decodeAssignment(bytes) : undefined
  return {
    groupId,
    type: 'classic',
    protocolType,
    state: group.groupState,
    assignor: group.protocolData || null,
    members: inOrder(
      group.members.map((member) => ({
        memberId: member.memberId,
        instanceId: member.groupInstanceId,
        clientId: member.clientId,
        host: member.clientHost,
        assignment: assignmentIn(member.memberAssignment)?.assignedPartitions ?? [],
      })),
    ),
  }
}

async function asConsumerGroup(
  coordinator: Connection,
  groupId: string,
): Promise<Group | undefined> {
  if (!coordinator.serves(ConsumerGroupDescribeApi)) return undefined
  const [group] = (await coordinator.send(ConsumerGroupDescribeApi, { groupIds: [groupId] })).groups
  // Kafka gives the second where the protocol is switched off, and the third for an empty id.
  const { GROUP_ID_NOT_FOUND, UNSUPPORTED_VERSION, INVALID_GROUP_ID } = ErrorCode
  const noneCodes: number[] = [GROUP_ID_NOT_FOUND, UNSUPPORTED_VERSION, INVALID_GROUP_ID]
  if (!group || noneCodes.includes(group.errorCode)) return undefined
  check(group, `Cannot describe the group ${quoted(groupId)}`)
  return {
    groupId,
    type: 'consumer',
    protocolType: CONSUMER_PROTOCOL_TYPE,
    state: group.groupState,
    assignor: group.assignorName || null,
    members: inOrder(
      group.members.map(({ memberId, instanceId, clientId, clientHost, assignment }) => ({
        memberId,
        instanceId,
        clientId,
        host: clientHost,
        assignment: assignment.topicPartitions.map(({ topicName: topic, partitions }) => {
          return { topic, partitions }
        }),
      })),
    ),
  }
}

/** Also drops the slash with which Java prints an address. */
function inOrder(members: readonly Member[]): Member[] {
  return members
    .toSorted((a, b) => (a.memberId < b.memberId ? -1 : 1))
    .map((member) => ({
      ...member,
      host: member.host.replace(/^\//, ''),
      assignment: inTopicOrder(member.assignment),
    }))
}
