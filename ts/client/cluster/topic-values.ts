import { ResourceType } from '../../config/setting.js'
import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DescribeConfigsApi } from '../../protocol/generated/apis.js'
import type { ClusterClient } from '../cluster-client.js'
import { check } from '../errors.js'
import { chunksOf } from './chunks.js'

const TOPICS_PER_REQUEST = 2000

export interface TopicValue {
  readonly topic: string
  readonly name: string
  readonly value: string
}

/** A few settings of many topics. Empty values are left out, and so are topics that have gone. */
export async function topicValues(
  client: ClusterClient,
  topics: readonly string[],
  configurationKeys: readonly string[],
): Promise<TopicValue[]> {
  const values: TopicValue[] = []
  for (const some of chunksOf(topics, TOPICS_PER_REQUEST)) {
    const resources = some.map((resourceName) => {
      return { resourceType: ResourceType.TOPIC, resourceName, configurationKeys }
    })
    const { results } = await client.askAny((any) => any.send(DescribeConfigsApi, { resources }))
    for (const { resourceName: topic, configs, ...verdict } of results) {
      if (verdict.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) continue
      check(verdict, `Cannot read the settings of ${quoted(topic)}`, 'DescribeConfigs')
      for (const { name, value } of configs) if (value) values.push({ topic, name, value })
    }
  }
  return values
}
