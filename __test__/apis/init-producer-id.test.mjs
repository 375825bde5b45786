import test from 'ava'

import { initProducerIdHandler } from '#dist/apis/init-producer-id.js'
import { ApiError, ErrorCode } from '#dist/protocol/errors.js'
import { InitProducerIdApi } from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'

const IDEMPOTENT = { transactionalId: null, producerId: -1n, producerEpoch: -1 }

function init(client, fields, version = InitProducerIdApi.maxVersion) {
  return client.send(InitProducerIdApi, version, { ...IDEMPOTENT, ...fields })
}

test('the first request at every version gets a new id at epoch 0', async (t) => {
  const client = await (await startTestBroker(t)).connect()
  const { minVersion, maxVersion } = InitProducerIdApi
  for (let version = minVersion; version <= maxVersion; version++) {
    const producerId = BigInt(version - minVersion)
    t.like(await init(client, {}, version), { errorCode: 0, producerId, producerEpoch: 0 })
  }
})

test('no id is given twice, across blocks, connections and a restart', async (t) => {
  const broker = await startTestBroker(t)
  const take = async (count) => {
    const client = await broker.connect()
    const answers = await Promise.all(Array.from({ length: count }, () => init(client)))
    return answers.map(({ producerId }) => producerId)
  }
  const before = (await Promise.all([take(600), take(600)])).flat()
  await broker.restart()
  const ids = [...before, ...(await take(10))]
  t.is(new Set(ids.filter((id) => id >= 0n)).size, 1210)
})

test('a producer whose epoch is used up gets a new id', async (t) => {
  const client = await (await startTestBroker(t)).connect()
  const { producerId } = await init(client)
  const next = await init(client, { producerId, producerEpoch: 32_767 })
  t.like(next, { errorCode: ErrorCode.NONE, producerId: producerId + 1n, producerEpoch: 0 })
})

test('a refusal carries no id', async (t) => {
  const client = await (await startTestBroker(t)).connect()
  const cases = [
    [{ transactionalId: 'payments' }, ErrorCode.NOT_COORDINATOR],
    [{ transactionalId: '' }, ErrorCode.INVALID_REQUEST],
    [{ producerId: 5n }, ErrorCode.INVALID_REQUEST],
    [{ producerEpoch: 5 }, ErrorCode.INVALID_REQUEST],
  ]
  for (const [fields, errorCode] of cases) {
    t.like(await init(client, fields), { errorCode, producerId: -1n, producerEpoch: -1 })
  }
})

test('a block that cannot be stored gives an error that clients retry', async (t) => {
  const producerIds = { next: () => Promise.reject(new ApiError(ErrorCode.KAFKA_STORAGE_ERROR)) }
  const answers = []
  const exchange = { park() {}, respond: (answer) => answers.push(answer) }
  await initProducerIdHandler.handle(IDEMPOTENT, exchange, { producerIds })
  t.like(answers, [{ errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, producerId: -1n }])
})
