// What the cases of the admin APIs share.

import { DescribeConfigsApi, MetadataApi } from '#dist/protocol/generated/apis.js'

export { BROKER, GROUP, resource, TOPIC } from '../../../../controller/admin-fixtures.mjs'

export const [LOGGER, CLIENT_METRICS] = [8, 16]

const keyOf = ({ resourceType, resourceName, name, topicId }) =>
  `${resourceType} ${resourceName ?? name ?? `~${topicId}`}`

function sorted(value) {
  if (Array.isArray(value))
    return value.map(sorted).toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
  return value.configs ? { ...value, configs: sorted(value.configs) } : value
}

/** Like `broker.ask`, for an answer whose list `field`, and the settings in it, are in no order. */
export function askUnordered(broker, api, version, request, field) {
  const answer = broker.client.send(api, version, request)
  return broker.note(
    api,
    version,
    answer.then((all) => ({ ...all, [field]: sorted(all[field]) })),
  )
}

/**
 * Kafka answers before its broker side has applied a change. It applies them in order, but those of
 * one fetch in no order, so it takes two later changes to be sure.
 */
export async function settle(broker) {
  for (const which of ['first', 'second']) {
    await broker.createTopic({ suffix: `${which}-after-${broker.transcript.length}` })
  }
}

export async function showTopics(broker, ...topics) {
  await settle(broker)
  const request = { topics: topics.map(({ name }) => ({ name })), allowAutoTopicCreation: false }
  await broker.ask(MetadataApi, 12, request)
}

export async function showSettings(broker, resourceType, resourceName, configurationKeys) {
  await settle(broker)
  const resources = [{ resourceType, resourceName, configurationKeys }]
  await askUnordered(broker, DescribeConfigsApi, 4, { resources, includeSynonyms: true }, 'results')
}
