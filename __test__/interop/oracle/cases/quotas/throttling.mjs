import { FetchApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { batchOf, fetchRequest, produceRequest } from '../../../../support/requests.mjs'
import { giveQuotas } from './steps.mjs'

/** With the default windows a client may use 10,000 to 11,000 bytes at once. */
const RATE = 1000
const batchOfSize = (bytes) => ({ records: [{ value: 'x'.repeat(bytes) }] })

/** Gives a function that asks on a new connection, since the last one may be muted. */
async function limitedClient(broker, key) {
  const clientId = broker.name('limited')
  await giveQuotas(broker, { 'client-id': clientId }, { [key]: RATE })
  return async (api, version, request) =>
    broker.note(api, version, (await broker.connect(clientId)).send(api, version, request))
}

export const produceCases = [
  {
    title: 'stores the batch of a client over its quota, and tells that client alone to pause',
    versions: '12',
    async run(broker, version) {
      const { name } = await broker.createTopic()
      const ask = await limitedClient(broker, 'producer_byte_rate')
      const request = produceRequest(name, batchOf(['x'.repeat(8000)]))
      await ask(ProduceApi, version, request)
      await ask(ProduceApi, version, request)
      await broker.ask(ProduceApi, version, request)
    },
  },
]

export const fetchCases = [
  {
    title: 'gives a client over its quota nothing, and keeps its session but opens none',
    versions: '12',
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const bytes of [8000, 8000]) await broker.append(topic, batchOfSize(bytes))
      const ask = await limitedClient(broker, 'consumer_byte_rate')
      const from = (offset, session) =>
        ask(
          FetchApi,
          version,
          fetchRequest(topic.name, offset, { partitionMaxBytes: 1, ...session }),
        )
      const { sessionId } = await from(0, { sessionEpoch: 0 })
      await from(1, { sessionId, sessionEpoch: 1 })
      await from(2, { sessionId, sessionEpoch: 2 })
      await from(1, { sessionEpoch: 0 })
      await from(1, { sessionEpoch: -1 })
    },
  },
]
