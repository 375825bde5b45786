// What the cases of transactions share: requests, and the states that a transaction can be in.

import assert from 'node:assert/strict'

import { ErrorCode } from '#dist/protocol/errors.js'
import {
  AddPartitionsToTxnApi,
  DescribeTransactionsApi,
  FetchApi,
  InitProducerIdApi,
} from '#dist/protocol/generated/apis.js'

import { addPartitionsRequest, READ_COMMITTED } from '../../../../support/transactions.mjs'
import { until } from '../../../../support/until.mjs'
import { fetchRequest } from '../../requests.mjs'

const TIMEOUT_MS = 60_000

export const FENCED = ['INVALID_PRODUCER_EPOCH', 'PRODUCER_FENCED']

export const succeed = async (step) => assert.equal(await step, 'NONE')

export const partitionsOf = ({ name }, partitions = [0]) => ({ name, partitions })

export function addPartitions(broker, version, identity, topics, verifyOnly) {
  const request = addPartitionsRequest(identity, topics, verifyOnly)
  return broker.ask(AddPartitionsToTxnApi, version, request)
}

/** Notes only the last answer: how often a broker says to ask again depends on time. */
export function init(broker, version, fields) {
  const request = { transactionTimeoutMs: TIMEOUT_MS, ...fields }
  const settled = until(async () => {
    const answer = await broker.client.send(InitProducerIdApi, version, request)
    return answer.errorCode !== ErrorCode.CONCURRENT_TRANSACTIONS && answer
  })
  return broker.note(InitProducerIdApi, version, settled)
}

export function readCommitted(broker, topic, partitions) {
  return broker.ask(FetchApi, 12, fetchRequest(topic, partitions, READ_COMMITTED))
}

/** Notes what the coordinator knows of a producer, once its markers are written. */
export async function describe(broker, producer) {
  await producer.settled()
  await broker.ask(DescribeTransactionsApi, 0, { transactionalIds: [producer.transactionalId] })
}

/** A producer whose transaction the coordinator has aborted. It wrote nothing, which would race. */
export async function timedOut(broker, topic, generation) {
  const producer = await broker.producer({ suffix: `late ${generation}`, generation, timeoutMs: 1 })
  // A broker's version adds as the second generation does.
  const request = addPartitionsRequest(producer.identity, [partitionsOf(topic)])
  await producer.client.send(AddPartitionsToTxnApi, generation === 1 ? 3 : 5, request)
  await until(async () => (await producer.settled()).transactionState === 'CompleteAbort')
  return producer
}

async function finish(producer, topic, committed) {
  await producer.send(topic.name, ['ended'])
  await succeed(producer.end(committed))
  await producer.settled()
}

async function reopen(producer, topic) {
  await finish(producer, topic, true)
  await producer.send(topic.name, ['open'])
}

async function renew(producer) {
  const request = { ...producer.identity, transactionTimeoutMs: TIMEOUT_MS }
  await succeed(producer.adopt(await producer.client.send(InitProducerIdApi, 5, request)))
}

/** Each has the generation of its producer, and the steps that lead there. */
const STATES = {
  'no transaction yet': [1, () => {}],
  'an epoch that it renewed itself': [1, renew],
  'an open transaction': [1, (producer, topic) => producer.send(topic.name, ['open'])],
  'a commit behind it': [1, (producer, topic) => finish(producer, topic, true)],
  'an abort behind it': [1, (producer, topic) => finish(producer, topic, false)],
  'an open transaction of the second generation': [2, reopen],
  'a commit of the second generation behind it': [2, (...at) => finish(...at, true)],
  'an abort of the second generation behind it': [2, (...at) => finish(...at, false)],
}

/**
 * A case for each of STATES. In it `step(broker, version, identity, { topic, variant, producer })`
 * runs with the epoch before the producer's, its own and the next, in each of `variants`, and each
 * time for a new producer. `errorsIfOpen` replaces `errors` where a transaction is open. `skips`
 * tells the steps that have cases of their own, and `differencesIn` gives those of a state. These
 * cases are slow, so they run only at the versions on either side of a change of meaning.
 */
export function inEveryState(
  title,
  step,
  { variants = [undefined], errors, errorsIfOpen = errors, skips, differencesIn, ...fields },
) {
  return Object.entries(STATES).map(([state, [generation, reach]]) => ({
    title: `${title} of a producer with ${state}, at each epoch`,
    ...fields,
    errors: state.startsWith('an open') ? errorsIfOpen : errors,
    differences: differencesIn?.[state] ?? [],
    async run(broker, version) {
      const topic = await broker.createTopic()
      for (const variant of variants) {
        for (const shift of [-1, 0, 1]) {
          if (skips?.({ state, shift, version })) continue
          const producer = await broker.producer({ suffix: `${variant} ${shift}`, generation })
          // So that the last epoch is a real one.
          await succeed(producer.init())
          await reach(producer, topic)
          const identity = { ...producer.identity, producerEpoch: producer.producerEpoch + shift }
          await step(broker, version, identity, { topic, variant, producer })
          await describe(broker, producer)
        }
      }
      await readCommitted(broker, topic)
    },
  }))
}

/** Identities that no coordinator has given out, made from one that it has. */
export function strangersTo(broker, { identity }) {
  return [
    { ...identity, transactionalId: broker.name('unknown') },
    { ...identity, transactionalId: '' },
    { ...identity, producerId: 2n ** 62n },
    { ...identity, producerId: -1n },
    { ...identity, producerEpoch: -1 },
  ]
}
