import { isDeepStrictEqual } from 'node:util'
import { checkBrokerDefaults } from '../config/broker-defaults.js'
import {
  checkGroupOverrides,
  GROUP_OVERRIDES,
  type GroupRanges,
  plainOverrides,
} from '../config/group-config.js'
import { ResourceType } from '../config/setting.js'
import { checkTopicOverrides, TOPIC_SETTINGS_BY_NAME } from '../config/topic-config.js'
import { TOPIC_SETTINGS_BY_BROKER_NAME } from '../config/topic-settings.js'
import { quoted } from '../logging/printable.js'
import { existingTopic } from '../metadata/existing-topic.js'
import type { MetadataImage } from '../metadata/image.js'
import type { MetadataRecord } from '../metadata/records.js'
import { checkTopicName } from '../metadata/topic-name.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import type {
  AlterConfigsResource,
  IncrementalAlterConfigsResponse,
} from '../protocol/generated/incremental-alter-configs.js'
import { applyEdits, checkEdits } from './config-edits.js'
import {
  checkChangeCount,
  type Decision,
  type DecisionContext,
  outcomeOf,
  repeatedIn,
} from './decision.js'
import type { AlterConfigsRequest } from './messages.js'
import { checkStaysCompacted } from './internal-topics.js'
import { PartitionChanges } from './partitions/changes.js'

/** Every broker holds them all, and no group need exist for them. */
const MAX_CONFIGURED_GROUPS = 20_000
const MAX_CONFIGURED_GROUP_ID_BYTES = 1024

const WITHOUT_SETTINGS = new Map<number, string>([
  [ResourceType.BROKER_LOGGER, 'Klamm has one log level, klamm.log.level, which is read at start.'],
  [ResourceType.CLIENT_METRICS, 'Klamm does not collect metrics from clients.'],
])

/** Each resource gets all of its edits or none. Edits that change nothing store nothing. */
export function alterConfigs(
  image: MetadataImage,
  { resources, validateOnly, resetsOthers }: AlterConfigsRequest,
  { groupRanges }: DecisionContext,
): Decision<IncrementalAlterConfigsResponse> {
  checkChangeCount(resources.length, 'resources')
  const keyOf = ({ resourceType, resourceName }: AlterConfigsResource) => {
    const broker =
      resourceType === ResourceType.BROKER ? image.brokerNamed(resourceName) : undefined
    return `${resourceType} ${broker?.id ?? resourceName}`
  }
  const repeated = repeatedIn(resources.map(keyOf))
  const records: MetadataRecord[] = []
  let groupCount = image.groupConfigs.size

  const alter = (resource: AlterConfigsResource): MetadataRecord[] => {
    if (repeated.has(keyOf(resource)))
      throw invalidRequest('The request has this resource more than once.')
    checkEdits(resource.configs)
    const { resourceType: type } = resource
    if (type === ResourceType.TOPIC) return alterTopic(image, resource, resetsOthers)
    if (type === ResourceType.BROKER) return alterBroker(image, resource, resetsOthers)
    if (type === ResourceType.GROUP) {
      const changes = alterGroup(image, resource, resetsOthers, groupRanges)
      const isNew = image.groupConfigs.get(resource.resourceName) === undefined
      if (isNew && changes.length > 0) checkGroupCount(++groupCount)
      return changes
    }
    throw invalidRequest(WITHOUT_SETTINGS.get(type) ?? `There is no resource type ${type}.`)
  }
  const responses = resources.map((resource) => ({
    resourceType: resource.resourceType,
    resourceName: resource.resourceName,
    ...outcomeOf(() => records.push(...alter(resource))),
  }))
  return applyToPartitions(image, validateOnly ? [] : records).decision({
    throttleTimeMs: 0,
    responses,
  })
}

/** A lower min.insync.replicas ends an ELR in the same batch, and unclean elections start at once. */
function applyToPartitions(
  image: MetadataImage,
  records: readonly MetadataRecord[],
): PartitionChanges {
  const changes = new PartitionChanges(image, records)
  const topics = records.some(({ type }) => type === 'brokerConfigs')
    ? changes.image.topics()
    : records.flatMap((record) =>
        record.type === 'topicConfigs' ? (changes.image.topicById(record.topicId) ?? []) : [],
      )
  for (const topic of topics) {
    for (const index of topic.partitions.keys()) changes.change(topic, index)
  }
  return changes
}

/** The checks run in Kafka's order: the name, the values, and only then whether the topic exists. */
function alterTopic(
  image: MetadataImage,
  { resourceName: name, configs: edits }: AlterConfigsResource,
  resetsOthers: boolean,
): MetadataRecord[] {
  const before = image.topicByName(name)?.configs ?? {}
  const after = applyEdits(resetsOthers ? {} : before, edits, TOPIC_SETTINGS_BY_NAME)
  if (name === '')
    throw invalidRequest('Name a topic. The defaults for topics are broker settings.')
  const nameFault = checkTopicName(name)
  if (nameFault) throw new ApiError(ErrorCode.INVALID_TOPIC_EXCEPTION, nameFault)
  const fault = checkTopicOverrides(after)
  if (fault) throw new ApiError(ErrorCode.INVALID_CONFIG, fault)
  const topicId = existingTopic(image, name).id

  const configs = Object.fromEntries(after)
  checkStaysCompacted(name, configs)
  return isDeepStrictEqual(before, configs) ? [] : [{ type: 'topicConfigs', topicId, configs }]
}

/** The empty name stands for every broker. Kafka answers a bad value with INVALID_REQUEST here. */
function alterBroker(
  image: MetadataImage,
  { resourceName: name, configs: edits }: AlterConfigsResource,
  resetsOthers: boolean,
): MetadataRecord[] {
  const brokerId = name === '' ? null : image.brokerNamed(name)?.id
  if (brokerId === undefined)
    throw invalidRequest(`There is no broker with the id ${quoted(name)}.`)
  const before = image.brokerConfigs.get(brokerId) ?? {}
  const after = applyEdits(resetsOthers ? {} : before, edits, TOPIC_SETTINGS_BY_BROKER_NAME)
  const fault = checkBrokerDefaults(after)
  if (fault) throw invalidRequest(fault)
  const configs = Object.fromEntries(after)
  return isDeepStrictEqual(before, configs) ? [] : [{ type: 'brokerConfigs', brokerId, configs }]
}

function alterGroup(
  image: MetadataImage,
  { resourceName: groupId, configs: edits }: AlterConfigsResource,
  resetsOthers: boolean,
  ranges: GroupRanges,
): MetadataRecord[] {
  if (groupId === '')
    throw invalidRequest('Name a group. The defaults for groups are broker settings.')
  if (Buffer.byteLength(groupId) > MAX_CONFIGURED_GROUP_ID_BYTES) {
    throw invalidRequest(
      `A group with settings has an id of at most ${MAX_CONFIGURED_GROUP_ID_BYTES} bytes.`,
    )
  }
  const before = image.groupConfigs.get(groupId)?.configs ?? {}
  const after = applyEdits(resetsOthers ? {} : before, edits, GROUP_OVERRIDES)
  const fault = checkGroupOverrides(after, ranges)
  if (fault) throw new ApiError(ErrorCode.INVALID_CONFIG, fault)
  const configs = plainOverrides(after)
  return isDeepStrictEqual(before, configs) ? [] : [{ type: 'groupConfigs', groupId, configs }]
}

function checkGroupCount(count: number): void {
  if (count <= MAX_CONFIGURED_GROUPS) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `At most ${MAX_CONFIGURED_GROUPS} groups have settings of their own. Delete those of another first.`,
  )
}
