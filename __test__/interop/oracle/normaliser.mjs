// Removes from an answer what two correct brokers need not share, and nothing else.

import { errorName } from '#dist/protocol/errors.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'

import { parseBatches } from '../../support/batches.mjs'

const itself = (element) => element
const entityOf = ({ entity }) =>
  String(entity.map(({ entityType, entityName }) => `${entityType}=${entityName}`).toSorted())
const ASSIGNMENT = { topicPartitions: topicNameOf, partitions: itself }

/** Lists that Kafka fills from hash tables, each with the field or the function to sort it by. */
const UNORDERED = {
  AddPartitionsToTxn: {
    resultsByTransaction: 'transactionalId',
    resultsByTopicV3AndBelow: 'name',
    topicResults: 'name',
    resultsByPartition: 'partitionIndex',
  },
  AlterClientQuotas: { entries: entityOf, entity: 'entityType' },
  AlterUserScramCredentials: { results: 'user' },
  ApiVersions: { apiKeys: 'apiKey' },
  ConsumerGroupDescribe: { members: 'clientId', subscribedTopicNames: itself, ...ASSIGNMENT },
  ConsumerGroupHeartbeat: ASSIGNMENT,
  CreateTopics: { topics: 'name', configs: 'name' },
  DeleteGroups: { results: 'groupId' },
  DescribeClientQuotas: { entries: entityOf, entity: 'entityType', values: 'key' },
  DescribeGroups: { members: 'clientId' },
  DescribeProducers: { activeProducers: 'producerId' },
  DescribeTransactions: { topics: 'topic', partitions: itself },
  DescribeUserScramCredentials: { results: 'user', credentialInfos: 'mechanism' },
  ElectLeaders: { replicaElectionResults: 'topic' },
  JoinGroup: { members: 'memberId' },
  ListGroups: { groups: 'groupId' },
  ListOffsets: { topics: 'name', partitions: 'partitionIndex' },
  ListTransactions: { transactionStates: 'transactionalId', unknownStateFilters: itself },
  Metadata: { topics: 'name', partitions: 'partitionIndex' },
  OffsetFetch: { topics: topicNameOf, partitions: 'partitionIndex' },
  OffsetForLeaderEpoch: { topics: 'topic' },
  Produce: { responses: 'name', partitionResponses: 'index' },
  WriteTxnMarkers: { markers: 'producerId', topics: 'name', partitions: 'partitionIndex' },
}

const WORDING = new Set(['errorMessage', 'batchIndexErrorMessage'])

/** What a broker makes up: a UUID, in hexadecimal after any client id or instance id, or in base64. */
const RANDOM_MEMBER_ID = /^(?:(.*-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\w-]{22})$/

export class Normaliser {
  /** By topic id, for answers that have no names to be sorted by. */
  topicNames = new Map()
  /** Those that the broker chose. One that a case makes up is compared as it is. */
  issuedProducerIds = new Set()
  #port
  #prefix
  #startMs
  #namesTopicIds
  #aliases = new Map()
  #memberIdsByStem = new Map()

  /** With `namesTopicIds`, ids show as their `topicNames`, so that no alias depends on an order. */
  constructor(address, prefix, { startMs = Date.now(), namesTopicIds = false } = {}) {
    this.#startMs = startMs
    this.#namesTopicIds = namesTopicIds
    this.#port = Number(new URL(`tcp://${address}`).port)
    this.#prefix = prefix
  }

  normalise(api, value, field) {
    if (Buffer.isBuffer(value))
      return field === 'records' ? this.#batches(api, value) : value.toString('latin1')
    if (Array.isArray(value)) {
      const sortKey = UNORDERED[api.name]?.[field]
      const elements = sortKey ? value.toSorted(this.#by(sortKey)) : value
      return elements.map((element) => this.normalise(api, element))
    }
    if (value === null) return null
    if (typeof value !== 'object') return this.#scalar(api, value, field)
    const entries = Object.entries(value).filter(([name]) => !WORDING.has(name))
    return Object.fromEntries(entries.map(([name, v]) => [name, this.normalise(api, v, name)]))
  }

  #scalar(api, value, field) {
    switch (field) {
      case 'errorCode':
      case 'partitionErrorCode':
        return errorName(value)
      case 'throttleTimeMs':
        return value > 0 ? 'a pause' : value
      case 'port':
        return value === this.#port ? "the broker's port" : value
      case 'finalizedFeaturesEpoch':
        return value >= 0 ? 'an offset in the metadata log' : value
      case 'clusterId':
        return value && this.#alias(field, value)
      case 'topicId':
        if (value === ZERO_UUID) return value
        if (!this.#namesTopicIds) return this.#alias(field, value)
        return `the id of ${this.topicNames.get(value) ?? 'a new topic'}`
      case 'sessionId':
        return value && this.#alias(field, value)
      case 'memberId':
      case 'leader':
        return this.#memberAlias(value)
      case 'producerId':
        if (api.name === 'InitProducerId' && value >= 0n) this.issuedProducerIds.add(value)
        return this.issuedProducerIds.has(value) ? this.#alias(field, value) : value
      case 'lastTimestamp':
      case 'transactionStartTimeMs':
      case 'logAppendTimeMs':
      case 'baseTimestamp':
      case 'maxTimestamp':
      case 'timestamp':
        return value >= this.#startMs && value <= Date.now() ? "the broker's clock" : value
      default:
        return typeof value === 'string' ? value.replace(this.#prefix, '') : value
    }
  }

  /** Numbers random ids in order of appearance, so that it still shows which ones are the same. */
  #alias(field, value) {
    const key = `${field} ${value}`
    if (!this.#aliases.has(key)) this.#aliases.set(key, `${field} ${this.#aliases.size + 1}`)
    return this.#aliases.get(key)
  }

  /** Each member's ids are numbered apart, since answers to different members race. */
  #memberAlias(id) {
    const match = RANDOM_MEMBER_ID.exec(id)
    if (match === null) return id
    const [, stem = ''] = match
    const ids = [...new Set(this.#memberIdsByStem.get(stem)).add(id)]
    this.#memberIdsByStem.set(stem, ids)
    return `${stem}random id ${ids.indexOf(id) + 1}`
  }

  #by(sortKey) {
    const keyOf = (element) =>
      typeof sortKey === 'string' ? element[sortKey] : sortKey(element, this.topicNames)
    return (a, b) => (keyOf(a) < keyOf(b) ? -1 : Number(keyOf(a) > keyOf(b)))
  }

  /** Parsing has checked the CRC. Two compressors need not give the same bytes. */
  #batches(api, records) {
    return parseBatches(records).map(({ bytes, crc: _crc, batchLength: _length, ...batch }) => ({
      ...this.normalise(api, batch),
      uncompressedBytes: batch.compression === 'none' ? bytes.length : undefined,
    }))
  }
}

/** Sorts every list, at any depth. */
export function withListsSorted(value) {
  if (value === null || typeof value !== 'object' || Buffer.isBuffer(value)) return value
  if (!Array.isArray(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, v]) => [key, withListsSorted(v)]))
  }
  const keyed = value.map(withListsSorted).map((element) => [sortKeyOf(element), element])
  return keyed.toSorted(([a], [b]) => (a < b ? -1 : Number(a > b))).map(([, element]) => element)
}

/** Names first, so that an element which differs still stands beside its counterpart. */
function sortKeyOf(element) {
  const { name, topic, resourceName, topicId, groupId, partitionIndex } = element ?? {}
  const names = [name, topic, resourceName, topicId, groupId, partitionIndex]
  return JSON.stringify([names, element], (_, v) => (typeof v === 'bigint' ? `${v}` : v))
}

function topicNameOf({ name, topicId }, topicNames) {
  return name || (topicNames.get(topicId) ?? topicId)
}
