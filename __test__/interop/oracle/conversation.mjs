// What a case sees of a broker. The same case runs against Kafka and against Klamm, and the two
// transcripts must be equal.

import assert from 'node:assert/strict'
import { setTimeout as delay } from 'node:timers/promises'

import { errorName } from '#dist/protocol/errors.js'
import {
  CreateTopicsApi,
  FindCoordinatorApi,
  ListOffsetsApi,
  MetadataApi,
  ProduceApi,
} from '#dist/protocol/generated/apis.js'

import { buildBatch } from '../../support/batches.mjs'
import { connect, ConnectionClosedError } from '../../support/client.mjs'
import { transactionalProducer } from '../../support/transactions.mjs'
import { Normaliser } from './normaliser.mjs'
import { listOffsetsRequest, produceRequest } from './requests.mjs'

export const CLOSED = 'CLOSED'

const POLL_INTERVAL_MS = 10
const POLL_TIMEOUT_MS = 30_000

/** Runs a case at each of its versions. Its topics' names start with `prefix`. */
export async function transcribeAll(broker, oracleCase, prefix) {
  const at = (version) => transcribe(broker, oracleCase, version, `${prefix}v${version}-`)
  if (!oracleCase.oneVersionAtATime) return Promise.all(oracleCase.versions.map(at))
  const transcripts = []
  for (const version of oracleCase.versions) transcripts.push(await at(version))
  return transcripts
}

async function transcribe(broker, oracleCase, version, prefix) {
  const conversation = new Conversation(broker, prefix, await connect(broker.address))
  try {
    await oracleCase.run(conversation, version)
    return conversation.transcript
  } finally {
    await conversation.close()
  }
}

/** The names of the errors in transcripts, CLOSED among them. */
export function errorsIn(transcripts) {
  const errors = [...objectsIn(transcripts)].flatMap(({ answer, errorCode, partitionErrorCode }) =>
    answer === CLOSED ? CLOSED : (errorCode ?? partitionErrorCode ?? []),
  )
  return errors.filter((error) => error !== 'NONE')
}

/** Every object within `value`, at any depth. */
export function* objectsIn(value) {
  if (value === null || typeof value !== 'object') return
  yield value
  for (const inner of Object.values(value)) yield* objectsIn(inner)
}

export class Conversation {
  /** `{ api, version, answer }` for each request asked; the answer may be CLOSED. */
  transcript = []
  #address
  #saslAddress
  #normaliser
  #otherClients = []

  constructor({ address, saslAddress }, prefix, client) {
    this.#saslAddress = saslAddress
    this.#address = address
    this.#normaliser = new Normaliser(address, prefix)
    this.prefix = prefix
    this.client = client
  }

  /** Sends a request, notes the answer in the transcript, and gives it as it came. */
  ask(api, version, request) {
    return this.note(api, version, this.client.send(api, version, request))
  }

  /** Like `ask`, but on another connection, so that `meanwhile` can use this one. */
  async askAside(api, version, request, meanwhile) {
    const aside = await connect(this.#address)
    try {
      await Promise.all([this.note(api, version, aside.send(api, version, request)), meanwhile()])
    } finally {
      await aside.close()
    }
  }

  /** One more connection, which lasts until the case ends. */
  async connect(clientId, address = this.#address) {
    const client = await connect(address, { clientId })
    this.#otherClients.push(client)
    return client
  }

  /** The same to a secured broker's SASL listener. */
  connectForLogin(clientId) {
    return this.connect(clientId, this.#saslAddress)
  }

  close() {
    return Promise.all([this.client, ...this.#otherClients].map((client) => client.close()))
  }

  /** Notes an answer that is on its way. If the broker hangs up instead, connects anew. */
  async note(api, version, pending) {
    const entry = { api: api.name, version, answer: CLOSED }
    this.transcript.push(entry)
    try {
      const response = await pending
      entry.answer = this.#normaliser.normalise(api, response)
      return response
    } catch (error) {
      if (!(error instanceof ConnectionClosedError)) throw error
      this.#otherClients.push(this.client)
      this.client = await connect(this.#address)
      return CLOSED
    }
  }

  /** A topic name that no other case or version uses. */
  name(suffix = 'topic') {
    return `${this.prefix}${suffix}`
  }

  /** Set-up, which stays out of the transcript. Gives `{ name, id }`. */
  async createTopic({ suffix, partitions = 1, configs = {} } = {}) {
    const name = this.name(suffix)
    const { topics } = await this.client.send(CreateTopicsApi, 7, {
      topics: [
        {
          name,
          numPartitions: partitions,
          replicationFactor: 1,
          configs: Object.entries(configs).map(([key, value]) => ({ name: key, value })),
        },
      ],
    })
    assert.equal(errorName(topics[0].errorCode), 'NONE', topics[0].errorMessage)
    return this.awaitTopic(name)
  }

  /** Set-up: a `transactionalProducer`, none of whose steps is in the transcript. */
  async producer({ suffix = 'writer', ...options } = {}) {
    const producer = await transactionalProducer(await this.connect(), this.name(suffix), options)
    this.#normaliser.issuedProducerIds.add(producer.producerId)
    return producer
  }

  /** Set-up: looking for a coordinator creates this internal topic. */
  async offsetsTopic() {
    await this.client.send(FindCoordinatorApi, 3, { key: 'group' })
    return this.awaitTopic('__consumer_offsets')
  }

  /** Kafka answers CreateTopics before its broker side leads the new partitions. */
  async awaitTopic(name) {
    const deadline = AbortSignal.timeout(POLL_TIMEOUT_MS)
    for (; !deadline.aborted; await delay(POLL_INTERVAL_MS)) {
      const metadata = { topics: [{ name }], allowAutoTopicCreation: false }
      const [topic] = (await this.client.send(MetadataApi, 12, metadata)).topics
      if (topic.errorCode !== 0) continue
      const latest = topic.partitions.map(({ partitionIndex }) => ({ partitionIndex }))
      const { topics } = await this.client.send(
        ListOffsetsApi,
        7,
        listOffsetsRequest({ name }, latest),
      )
      if (topics[0].partitions.every(({ errorCode }) => errorCode === 0)) {
        this.#normaliser.topicNames.set(topic.topicId, name)
        return { name, id: topic.topicId }
      }
    }
    throw new Error(`${name} had no leader after ${POLL_TIMEOUT_MS} ms`)
  }

  /** Set-up: stores a batch, given as the options of `buildBatch`. */
  async append(topic, batch, index = 0) {
    const request = produceRequest(topic, [{ index, records: buildBatch(batch) }])
    const { responses } = await this.client.send(ProduceApi, 9, request)
    assert.equal(errorName(responses[0].partitionResponses[0].errorCode), 'NONE')
  }
}
