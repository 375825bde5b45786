import { TopicConfig } from '../config/topic-config.js'
import { failedTopic } from '../controller/create-topics.js'
import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { CreateTopicsApi } from '../protocol/generated/apis.js'
import type {
  CreatableTopic,
  CreatableTopicConfigs,
  CreatableTopicResult,
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/generated/create-topics.js'
import type { Caller } from './access/caller.js'
import { inOrder, itemByItem, showing, withoutRepeats } from './access/checks.js'
import type { ApiHandler, BrokerContext } from './handler.js'

const FIRST_VERSION_WITH_CONFIGS = 5

/** Answers only once this broker serves the new topics, since clients use them at once. */
export const createTopicsHandler: ApiHandler<CreateTopicsRequest, CreateTopicsResponse> = {
  api: CreateTopicsApi,
  access: inOrder(
    withoutRepeats(
      'topics',
      'topics',
      ({ name }) => name,
      ({ name }, { errorCode, errorMessage }) => failedTopic(name, errorCode, errorMessage),
      'last',
    ),
    itemByItem(
      'topics',
      'topics',
      ({ name }, caller) =>
        caller.mayCreateTopic(name)
          ? undefined
          : failedTopic(name, ErrorCode.TOPIC_AUTHORIZATION_FAILED, 'Authorization failed.'),
      'last',
    ),
    showing((response, caller) => ({
      ...response,
      topics: response.topics.map((topic) => visiblePart(topic, caller)),
    })),
  ),
  async handle(request, exchange, broker) {
    exchange.park()
    const response = await broker.controller.createTopics(request)
    if (exchange.version < FIRST_VERSION_WITH_CONFIGS) return exchange.respond(response)
    const asked = new Map(request.topics.map((topic) => [topic.name, topic]))
    const topics = response.topics.map((result) => {
      const topic = result.errorCode === ErrorCode.NONE && asked.get(result.name)
      return topic ? { ...result, configs: describeConfigs(topic, broker) } : result
    })
    return exchange.respond({ ...response, topics })
  },
}

/** The right to create a topic does not include that to read the broker's defaults for it. */
function visiblePart(topic: CreatableTopicResult, caller: Caller): CreatableTopicResult {
  if (topic.errorCode !== ErrorCode.NONE) return topic
  if (caller.hasOnTopic(AclOperation.DESCRIBE_CONFIGS, topic.name)) return topic
  const topicConfigErrorCode = ErrorCode.TOPIC_AUTHORIZATION_FAILED
  return { ...topic, topicConfigErrorCode, numPartitions: -1, replicationFactor: -1, configs: [] }
}

/** Every setting of the topic, defaults included. */
function describeConfigs(topic: CreatableTopic, broker: BrokerContext): CreatableTopicConfigs[] {
  const overrides = Object.fromEntries(
    topic.configs.flatMap(({ name, value }) => (value === null ? [] : [[name, value]])),
  )
  const defaults = broker.metadata.image.brokerDefaults(broker.config.nodeId)
  return TopicConfig.resolve(broker.config, overrides, defaults)
    .entries()
    .map(({ name, value, source }) => ({
      name,
      value,
      readOnly: false,
      configSource: source,
      isSensitive: false,
    }))
}
