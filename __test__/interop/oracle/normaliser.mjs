// Removes from an answer what two correct brokers need not share, and nothing else.

import { errorName } from '#dist/protocol/errors.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'

import { parseBatches } from '../../support/batches.mjs'

/** Lists that Kafka fills from hash tables, each with the field to sort it by. */
const UNORDERED = {
  ApiVersions: { apiKeys: 'apiKey' },
  CreateTopics: { topics: 'name', configs: 'name' },
  ListOffsets: { topics: 'name', partitions: 'partitionIndex' },
  Metadata: { topics: 'name', partitions: 'partitionIndex' },
  OffsetForLeaderEpoch: { topics: 'topic' },
  Produce: { responses: 'name', partitionResponses: 'index' },
}

const WORDING = new Set(['errorMessage', 'batchIndexErrorMessage'])

export class Normaliser {
  #port
  #prefix
  #startMs = Date.now()
  #aliases = new Map()

  constructor(address, prefix) {
    this.#port = Number(new URL(`tcp://${address}`).port)
    this.#prefix = prefix
  }

  normalise(api, value, field) {
    if (Buffer.isBuffer(value))
      return field === 'records' ? this.#batches(api, value) : value.toString('latin1')
    if (Array.isArray(value)) {
      const sortField = UNORDERED[api.name]?.[field]
      const elements = sortField ? value.toSorted(byField(sortField)) : value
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
        return errorName(value)
      case 'port':
        return value === this.#port ? "the broker's port" : value
      case 'clusterId':
        return value && this.#alias(field, value)
      case 'topicId':
        return value === ZERO_UUID ? value : this.#alias(field, value)
      case 'sessionId':
        return value && this.#alias(field, value)
      case 'producerId':
        return api.name === 'InitProducerId' && value >= 0n ? this.#alias(field, value) : value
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

  /** Parsing has checked the CRC. Two compressors need not give the same bytes. */
  #batches(api, records) {
    return parseBatches(records).map(({ bytes, crc: _crc, batchLength: _length, ...batch }) => ({
      ...this.normalise(api, batch),
      uncompressedBytes: batch.compression === 'none' ? bytes.length : undefined,
    }))
  }
}

function byField(field) {
  return (a, b) => (a[field] < b[field] ? -1 : Number(a[field] > b[field]))
}
