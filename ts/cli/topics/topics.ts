import * as Admin from '../../client/admin/topics.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { quoted } from '../../logging/printable.js'
import { fields, orDash } from '../cells.js'
import type { ClientFlags } from '../client-command.js'
import type { Assignments } from '../configs/assignments.js'
import * as Deletion from '../deletion.js'
import { counted, printResult, table } from '../output.js'

export interface ListFlags extends ClientFlags {
  readonly internal?: boolean
}

export interface CreateFlags extends ClientFlags {
  readonly partitions?: number
  readonly replicationFactor?: number
  readonly config?: Assignments
  readonly ifNotExists?: boolean
}

export interface AddPartitionsFlags extends ClientFlags {
  readonly partitions: number
}

export type DeleteFlags = ClientFlags & Deletion.DeleteFlags

export async function list(client: ClusterClient, flags: ListFlags): Promise<void> {
  const topics = (await Admin.listTopics(client)).filter((one) => flags.internal || !one.isInternal)
  const rows = topics.map((one) => [one.name, one.partitionCount, one.replicationFactor])
  printResult(flags, { topics }, table(['TOPIC', 'PARTITIONS', 'REPLICAS'], rows))
}

export async function create(
  client: ClusterClient,
  name: string,
  flags: CreateFlags,
): Promise<void> {
  const { partitions: partitionCount, replicationFactor, config: configs } = flags
  const { isCreated, topic } = await Admin.createTopic(client, {
    name,
    partitionCount,
    replicationFactor,
    configs,
  })
  const shape =
    topic &&
    `with ${counted(topic.partitionCount, 'partition')} of ${counted(topic.replicationFactor, 'replica')}`
  const line = isCreated
    ? `Created the topic ${quoted(name)}${shape ? ` ${shape}` : ''}.`
    : `The topic ${quoted(name)} exists already${shape ? `, ${shape}` : ''}.`
  if (!isCreated && !flags.ifNotExists) throw new Error(line)
  printResult(flags, { name, ...topic, isCreated }, [line])
}

export async function describe(
  client: ClusterClient,
  name: string,
  flags: ClientFlags,
): Promise<void> {
  const topic = await Admin.describeTopic(client, name)
  const settings = Object.entries(topic.configs).map(([setting, value]) => [setting, orDash(value)])
  const rows = topic.partitions.map((one) =>
    [
      one.partition,
      one.leader,
      one.replicas.join(),
      one.isr.join(),
      one.startOffset,
      one.endOffset,
    ].map(orDash),
  )
  printResult(flags, topic, [
    ...fields({
      Topic: topic.isInternal ? `${name} (internal)` : name,
      Id: topic.id,
      Partitions: topic.partitionCount,
      Replicas: topic.replicationFactor,
    }),
    ...(settings.length > 0 ? ['', ...table(['SETTING', 'VALUE'], settings)] : []),
    '',
    ...table(['PARTITION', 'LEADER', 'REPLICAS', 'ISR', 'START', 'END'], rows),
  ])
}

export async function addPartitions(
  client: ClusterClient,
  name: string,
  flags: AddPartitionsFlags,
): Promise<void> {
  const { partitions: partitionCount } = flags
  const topic = await Admin.existingTopic(client, name)
  Admin.checkNotInternal(topic)
  const added = partitionCount - topic.partitionCount
  if (added <= 0) {
    throw new Error(
      `The topic ${quoted(name)} has ${counted(topic.partitionCount, 'partition')} already, and ` +
        `cannot lose any. --partitions is the total: ${topic.partitionCount + partitionCount} ` +
        `would add ${partitionCount}.`,
    )
  }
  await Admin.raisePartitionCount(client, topic, partitionCount)
  printResult(flags, { ...topic, partitionCount, added }, [
    `Added ${counted(added, 'partition')} to ${quoted(name)}, which now has ${partitionCount}.`,
  ])
}

export function remove(
  client: ClusterClient,
  names: readonly string[],
  flags: DeleteFlags,
): Promise<void> {
  const topics: Deletion.Deletable<Admin.Topic> = {
    noun: 'topic',
    contents: 'records',
    async find(name) {
      const topic = await Admin.findTopic(client, name)
      if (topic) Admin.checkNotInternal(topic)
      return topic
    },
    missing: (name) => client.noTopic(name),
    delete: (topic) => Admin.deleteTopic(client, topic),
  }
  return Deletion.deleteAll(topics, names, flags)
}
