// Where Klamm is meant to answer otherwise than Kafka. `name` is a row of the table in
// docs/compatibility.md, which gives the reason. `adapt` turns one entry of Kafka's transcript into
// what Klamm must say, so that everything else is still compared.

import * as generated from '#dist/protocol/generated/apis.js'

import { CLOSED, objectsIn } from './conversation.mjs'

const KEYS_WITH_CODEC = new Set(Object.values(generated).map(({ key }) => key))
const DEFAULT_CONFIG = 5
const MAX_RECORD_ERRORS = 100

/** Applies `change` to each object in the answer that has `field`. */
function each(field, change) {
  return ({ answer, version }) => {
    for (const object of objectsIn(answer)) if (field in object) change(object, version)
  }
}

/** Overwrites `fields` wherever Kafka has the error `from`. */
function instead(from, fields) {
  return each('errorCode', (object) => object.errorCode === from && Object.assign(object, fields))
}

export const FEWER_APIS = {
  name: 'Fewer APIs',
  adapt: each('apiKeys', (answer) => {
    answer.apiKeys = answer.apiKeys.filter(({ apiKey }) => KEYS_WITH_CODEC.has(apiKey))
  }),
}

export const ONE_FEATURE = {
  name: 'One feature',
  adapt: each('supportedFeatures', (answer) => {
    for (const list of ['supportedFeatures', 'finalizedFeatures'])
      answer[list] = answer[list].filter(({ name }) => name === 'transaction.version')
  }),
}

export const NO_SHARE_GROUPS = {
  name: 'No share groups',
  adapt: instead('COORDINATOR_NOT_AVAILABLE', { errorCode: 'INVALID_REQUEST' }),
}

export const CREATION_ON_FIRST_USE = {
  name: 'Creation on first use',
  /** The case asks again once the topic exists. */
  adapt(entry, transcript) {
    entry.answer = transcript.at(-1).answer
  },
}

export const SETTINGS_OF_NEW_TOPIC = {
  name: 'Settings of a new topic',
  adapt: each('configSource', (config) => {
    config.value = config.value.trim()
    if (config.name === 'min.insync.replicas') config.configSource = DEFAULT_CONFIG
  }),
}

const NAMED_FAULT = 'Requests that make Kafka throw'

export const INVALID_REQUEST = {
  name: NAMED_FAULT,
  adapt: instead('UNKNOWN_SERVER_ERROR', { errorCode: 'INVALID_REQUEST' }),
}

export const INVALID_RECORD = {
  name: NAMED_FAULT,
  adapt: instead('UNKNOWN_SERVER_ERROR', { errorCode: 'INVALID_RECORD' }),
}

export const HANGS_UP = {
  name: NAMED_FAULT,
  adapt: (entry) => (entry.answer = CLOSED),
}

export const LOG_START_IN_REFUSALS = {
  name: 'Log start offset beside a refused batch',
  adapt: each('logAppendTimeMs', (partition, version) => {
    if (version >= 5) partition.logStartOffset = 0
  }),
}

export const FEWER_RECORD_ERRORS = {
  name: 'At most 100 record errors',
  adapt: each('recordErrors', (partition) => partition.recordErrors.splice(MAX_RECORD_ERRORS)),
}

export const RENUMBERED_RECORDS = {
  name: 'Records numbered out of order',
  adapt(entry) {
    instead('UNKNOWN_SERVER_ERROR', { errorCode: 'NONE', baseOffset: 0 })(entry)
    each('recordCount', ({ baseOffset, records }) => {
      for (const [index, record] of records.entries()) record.offset = baseOffset + index
    })(entry)
  },
}

export const UNUSABLE_CREDENTIAL = {
  name: 'A SCRAM credential that allows no login',
  adapt: instead('NONE', { errorCode: 'UNACCEPTABLE_CREDENTIAL' }),
}

export const FIRST_SEQUENCE = {
  name: 'First sequence of a producer',
  adapt: instead('NONE', { errorCode: 'OUT_OF_ORDER_SEQUENCE_NUMBER', baseOffset: -1 }),
}

export const REPEATED_PARTITION = {
  name: 'A partition twice in one Produce',
  /** The case sends one record in each batch. */
  adapt: each('partitionResponses', ({ partitionResponses }) => {
    partitionResponses.push({ ...partitionResponses[0], baseOffset: 1 })
  }),
}

export const TRANSACTIONAL_BATCH_FAILS_ALONE = {
  name: 'A transactional batch without a transactional id',
  /** The case sends its plain batch to partition 1. */
  adapt: each('logAppendTimeMs', (partition) => {
    if (partition.index === 1) Object.assign(partition, { errorCode: 'NONE', baseOffset: 0 })
  }),
}

export const UNKNOWN_PARTITIONS_IN_PLACE = {
  name: 'Place of unknown partitions in a Fetch',
  /** The case asks for its partitions in ascending order. */
  adapt: each('partitions', (topic) => {
    topic.partitions.sort((a, b) => a.partitionIndex - b.partitionIndex)
  }),
}

export const NO_EMPTY_SESSION = {
  name: 'No empty fetch session',
  adapt: each('sessionId', (answer) => (answer.sessionId = 0)),
}
