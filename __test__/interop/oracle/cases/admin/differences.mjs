import { GROUP_OVERRIDES } from '#dist/config/group-config.js'
import { ResourceType, supportedOperations } from '#dist/protocol/acl.js'

import { objectsIn } from '../../conversation.mjs'
import { INVALID_REQUEST } from '../../differences.mjs'

const DYNAMIC_DEFAULT_BROKER_CONFIG = 3
const DEFAULT_CONFIG = 5

function refuseAll({ answer }) {
  for (const response of answer.responses ?? []) response.errorCode = 'INVALID_REQUEST'
}

export const NO_CLUSTER_MIN_ISR = {
  name: 'No cluster-wide min.insync.replicas',
  adapt({ answer }) {
    for (const result of answer.results ?? []) {
      const config = result.configs.find(({ name }) => name === 'min.insync.replicas')
      if (config?.configSource !== DYNAMIC_DEFAULT_BROKER_CONFIG) continue
      if (result.resourceName === '') result.configs.splice(result.configs.indexOf(config), 1)
      config.configSource = DEFAULT_CONFIG
      config.synonyms.shift()
    }
  },
}

export const FEWER_DYNAMIC_SETTINGS = {
  name: 'Fewer dynamic broker settings',
  adapt: refuseAll,
}

export const FEWER_GROUP_SETTINGS = {
  name: 'Fewer settings of a group',
  adapt({ answer }) {
    for (const response of answer.responses ?? []) response.errorCode = 'INVALID_CONFIG'
    for (const result of answer.results ?? []) {
      result.configs = result.configs.filter(({ name }) => GROUP_OVERRIDES.has(name))
    }
  },
}

export const NO_LOGGERS_OR_METRICS = {
  name: 'Settings of loggers and client metrics',
  adapt(entry) {
    refuseAll(entry)
    for (const object of objectsIn(entry.answer)) if ('configs' in object) object.configs = []
  },
}

export const EMPTY_TOPIC_NAME = {
  name: INVALID_REQUEST.name,
  adapt({ answer: { topics } }) {
    topics[0].errorCode = 'INVALID_TOPIC_EXCEPTION'
    topics[0].topicAuthorizedOperations = supportedOperations(ResourceType.TOPIC)
  },
}
