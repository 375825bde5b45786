import { type SettingDescription, SettingDescriptions } from '../../config/descriptions.js'
import { isResourceType, ResourceType } from '../../config/setting.js'
import type { ValueKind } from '../../config/value-types.js'
import { quoted } from '../../logging/printable.js'
import { existingTopic } from '../../metadata/existing-topic.js'
import { checkTopicName } from '../../metadata/topic-name.js'
import { AclOperation } from '../../protocol/acl.js'
import { ApiError, ErrorCode, invalidRequest } from '../../protocol/errors.js'
import { DescribeConfigsApi } from '../../protocol/generated/apis.js'
import type {
  DescribeConfigsRequest,
  DescribeConfigsResponse,
  DescribeConfigsResource,
  DescribeConfigsResourceResult,
  DescribeConfigsResult,
} from '../../protocol/generated/describe-configs.js'
import { itemByItem } from '../access/checks.js'
import { respondWhenFresh } from '../fresh-image.js'
import type { ApiHandler, BrokerContext } from '../handler.js'
import { configRefusal } from './config-access.js'

/** About 40,000 topics. A few bytes of request ask for kilobytes, so its size is no bound. */
const MAX_RESPONSE_BYTES = 64 * 1024 * 1024
/** The lengths, flags and numbers around a name and a value. */
const ENTRY_OVERHEAD_BYTES = 10

/** By the numbers of Kafka's protocol. */
const CONFIG_TYPES: Readonly<Record<ValueKind, number>> = {
  boolean: 1,
  string: 2,
  int: 3,
  short: 4,
  long: 5,
  double: 6,
  list: 7,
  class: 8,
  password: 9,
}

/** Version 3 adds types and documentation.   A password's value is never given. */
export const describeConfigsHandler: ApiHandler<DescribeConfigsRequest, DescribeConfigsResponse> = {
  api: DescribeConfigsApi,
  access: itemByItem(
    'resources',
    'results',
    (resource, caller) => {
      const refusal = configRefusal(AclOperation.DESCRIBE_CONFIGS, resource, caller)
      return refusal && { ...refusal, configs: [] }
    },
    'last',
  ),
  handle: (request, exchange, broker) =>
    respondWhenFresh(exchange, broker, () => describeAll(request, broker)),
}

function describeAll(
  request: DescribeConfigsRequest,
  broker: BrokerContext,
): DescribeConfigsResponse {
  const { config, metadata } = broker
  const settings = new SettingDescriptions(config, metadata.image.brokerDefaults(config.nodeId))
  const stranger = request.resources.find(({ resourceType }) => !isResourceType(resourceType))
  const described = new Map<string, SettingDescription[]>()
  let bytes = 0

  const results = request.resources.map((resource): DescribeConfigsResult => {
    const { resourceType, resourceName, configurationKeys } = resource
    try {
      // As in Kafka, this one fault fails every resource.
      if (stranger) throw invalidRequest(`There is no resource type ${stranger.resourceType}.`)
      if (bytes > MAX_RESPONSE_BYTES) {
        throw new ApiError(
          ErrorCode.POLICY_VIOLATION,
          `The response has reached ${MAX_RESPONSE_BYTES} bytes. Ask for fewer resources at once.`,
        )
      }
      // No keys and an empty list of keys both mean all.
      const keys = new Set(configurationKeys)
      const key = `${resourceType} ${resourceName}`
      const all = described.get(key) ?? describe(resource, settings, broker)
      described.set(key, all)
      bytes += all.reduce((sum, description) => sum + sizeOf(description, request), 0)
      const configs = all
        .filter(({ name }) => keys.size === 0 || keys.has(name))
        .map((description) => entryOf(description, request))
      return { errorCode: ErrorCode.NONE, errorMessage: '', resourceType, resourceName, configs }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      const { code: errorCode, message: errorMessage } = error
      return { errorCode, errorMessage, resourceType, resourceName, configs: [] }
    }
  })
  return { throttleTimeMs: 0, results }
}

function describe(
  { resourceType: type, resourceName: name }: DescribeConfigsResource,
  settings: SettingDescriptions,
  { config, metadata: { image } }: BrokerContext,
): SettingDescription[] {
  if (type === ResourceType.TOPIC) {
    const fault = checkTopicName(name)
    if (fault) throw new ApiError(ErrorCode.INVALID_TOPIC_EXCEPTION, fault)
    return settings.ofTopic(existingTopic(image, name).configs)
  }
  if (name === '') {
    if (type === ResourceType.BROKER) return settings.ofCluster()
    throw invalidRequest('A resource of this type needs a name.')
  }
  if (type === ResourceType.GROUP)
    return settings.ofGroup(image.groupConfigs.get(name)?.configs ?? {})
  const isOfBroker = type === ResourceType.BROKER || type === ResourceType.BROKER_LOGGER
  if (isOfBroker && image.brokerNamed(name)?.id !== config.nodeId) {
    throw invalidRequest(
      `This is broker ${config.nodeId}, and it cannot describe broker ${quoted(name)}.`,
    )
  }
  // Loggers and client metrics subscriptions have no settings of their own.
  return type === ResourceType.BROKER ? settings.ofBroker() : []
}

function entryOf(
  { name, value, isReadOnly, source, origins, kind, documentation }: SettingDescription,
  { includeSynonyms, includeDocumentation }: DescribeConfigsRequest,
): DescribeConfigsResourceResult {
  return {
    name,
    value,
    readOnly: isReadOnly,
    configSource: source,
    isSensitive: kind === 'password',
    synonyms: includeSynonyms ? [...origins] : [],
    configType: CONFIG_TYPES[kind],
    documentation: includeDocumentation ? documentation : null,
  }
}

/** A setting that the keys leave out counts too, since describing it was the same work. */
function sizeOf(description: SettingDescription, request: DescribeConfigsRequest): number {
  return [description, ...(request.includeSynonyms ? description.origins : [])].reduce(
    (sum, { name, value }) => sum + ENTRY_OVERHEAD_BYTES + name.length + (value?.length ?? 0),
    request.includeDocumentation ? description.documentation.length : 0,
  )
}
