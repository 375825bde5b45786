import { ListConfigResourcesApi } from '#dist/protocol/generated/apis.js'

import { BROKER, CLIENT_METRICS, GROUP, LOGGER, TOPIC } from './steps.mjs'

export const api = ListConfigResourcesApi

/** Leaves out the topics and groups of other cases. */
async function list(broker, version, resourceTypes) {
  const answer = await broker.client.send(api, version, { resourceTypes })
  const configResources = answer.configResources
    .filter(
      ({ resourceType, resourceName }) =>
        ![TOPIC, GROUP].includes(resourceType) || resourceName.startsWith(broker.prefix),
    )
    .toSorted((a, b) => a.resourceType - b.resourceType)
  await broker.note(api, version, { ...answer, configResources })
}

export const cases = [
  {
    title: 'lists every type that its version has when asked for none',
    async run(broker, version) {
      await broker.createTopic()
      await list(broker, version, [])
    },
  },
  {
    title: 'lists the types that are asked for, and refuses unknown ones',
    versions: '1+',
    errors: ['UNSUPPORTED_VERSION'],
    async run(broker, version) {
      await broker.createTopic()
      for (const types of [
        [TOPIC, TOPIC],
        [BROKER, LOGGER],
        [GROUP, CLIENT_METRICS],
        [TOPIC, 3],
      ]) {
        await list(broker, version, types)
      }
    },
  },
]
