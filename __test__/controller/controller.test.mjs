import test from 'ava'
import fc from 'fast-check'

import { Controller } from '#dist/controller/controller.js'
import { localChannel } from '#dist/controller/local-channel.js'
import { ProducerIdPool } from '#dist/controller/producer-id-pool.js'
import { silentLogger } from '#dist/logging/logger.js'
import { catchUp, nothingLoaded } from '#dist/metadata/catch-up.js'
import { StoreError } from '#dist/native/metadata-store.js'
import { ApiError, ErrorCode } from '#dist/protocol/errors.js'

import { candidate } from '../metadata/store-contract.mjs'
import {
  CLUSTER_ID,
  contentsOf,
  creation,
  decisionContext,
  deferred,
  intercepted,
  openStore,
  registration,
  topic,
} from './fixtures.mjs'

const diskFull = () => Promise.reject(new StoreError('unavailable', 'No space left on device'))

async function setUp(t) {
  const session = (await openStore(t)).connect()
  const [faults, failures] = [{}, []]
  const controller = new Controller({
    store: intercepted(session, faults),
    brokerId: 1,
    controllerEpoch: await session.elect(candidate(1)),
    loaded: nothingLoaded(CLUSTER_ID),
    context: decisionContext(),
    logger: silentLogger,
    boundedLogger: silentLogger,
    onFailure: (error) => failures.push(error),
  })
  t.teardown(() => controller.close())
  const channel = localChannel(controller)
  const send = (operation, request) => channel.send(operation, request)
  await send('registerBroker', registration(1))
  const create = async (name, fields) => {
    const reply = await send('createTopics', creation(topic(name, fields)))
    return reply.ok ? reply.response.topics[0].errorCode : reply.errorCode
  }
  const stored = async () => (await catchUp(session, nothingLoaded(CLUSTER_ID))).image
  return { controller, session, faults, failures, send, create, stored }
}

test('a new controller names itself in the log', async (t) => {
  const { stored } = await setUp(t)
  t.is((await stored()).controllerId, 1)
})

test('no answer leaves before its write, and those who wait share the next', async (t) => {
  const { session, faults, create } = await setUp(t)
  const [entered, release, events] = [deferred(), deferred(), []]
  faults.append = async (epoch, offset, batches) => {
    entered.resolve()
    await release.promise
    await session.append(epoch, offset, batches)
    events.push(`stored ${batches.length}`)
  }
  const ask = async (name) => events.push(`${name} ${await create(name)}`)
  const first = ask('a')
  await entered.promise
  const others = ['b', 'b', 'c'].map(ask)
  release.resolve()
  await Promise.all([first, ...others])
  t.deepEqual(events, ['stored 1', 'a 0', 'stored 2', 'b 0', 'b 36', 'c 0'])
})

test('a failed write is an error for all who saw it, and is forgotten', async (t) => {
  const { faults, failures, create } = await setUp(t)
  faults.append = faults.read = diskFull
  const { KAFKA_STORAGE_ERROR: failed } = ErrorCode
  t.deepEqual(await Promise.all([create('a'), create('a')]), [failed, failed])
  t.is(await create('a'), failed)
  delete faults.append
  delete faults.read
  t.is(await create('a'), ErrorCode.NONE)
  t.deepEqual(failures, [])
})

test('a write that landed although it reported failure is found again', async (t) => {
  const { session, faults, create } = await setUp(t)
  faults.append = (...write) => session.append(...write).then(diskFull)
  t.is(await create('a'), ErrorCode.KAFKA_STORAGE_ERROR)
  delete faults.append
  t.is(await create('a'), ErrorCode.TOPIC_ALREADY_EXISTS)
})

test('a fenced controller answers NOT_CONTROLLER from then on', async (t) => {
  const { faults, failures, create } = await setUp(t)
  faults.append = () => Promise.reject(new StoreError('fenced', 'deposed'))
  t.is(await create('a'), ErrorCode.NOT_CONTROLLER)
  delete faults.append
  t.is(await create('a'), ErrorCode.NOT_CONTROLLER)
  t.deepEqual(failures, [])
})

test('a damaged store stops the controller and is reported once', async (t) => {
  const { faults, failures, create } = await setUp(t)
  const damage = new StoreError('damaged', 'a value fails its checksum')
  faults.append = () => Promise.reject(damage)
  t.is(await create('a'), ErrorCode.NOT_CONTROLLER)
  t.is(await create('b'), ErrorCode.NOT_CONTROLLER)
  t.deepEqual(failures, [damage])
})

test('a decision that throws fails its own request and no other', async (t) => {
  const { failures, send, create } = await setUp(t)
  const [broken, sound] = await Promise.all([send('createTopics', null), create('a')])
  t.like(broken, { ok: false, errorCode: ErrorCode.UNKNOWN_SERVER_ERROR })
  t.is(sound, ErrorCode.NONE)
  t.deepEqual(failures, [])
})

test('snapshots bound the log and hold the same image', async (t) => {
  const { controller, session, faults, send, create, stored } = await setUp(t)
  faults.saveSnapshot = diskFull
  await create('wide', { numPartitions: 10_000, configs: [{ name: 'retention.ms', value: '5' }] })
  await send('allocateProducerIds', { brokerId: 1, brokerEpoch: 1 })
  await send('registerBroker', registration(1))
  const fromLog = contentsOf(await stored())
  t.is((await session.read(0)).snapshot, undefined)

  delete faults.saveSnapshot
  const { offset } = await send('registerBroker', registration(1))
  await controller.close()
  t.like(await session.read(0), { snapshot: { endOffset: offset + 1 }, batches: [] })
  const image = await stored()
  const { partitions, ...wide } = fromLog.topics[0]
  t.like(image, { offset, controllerId: 1, nextProducerId: 1000n, partitionCount: 10_000 })
  t.like(image.topicByName('wide'), wide)
  t.deepEqual(
    image.topicByName('wide').partitions,
    partitions.map((state) => ({ ...state, leaderEpoch: 2, partitionEpoch: 2 })),
  )
  t.like(image.brokers.get(1), { endpoints: fromLog.brokers.get(1).endpoints, epoch: offset })
})

test('whichever writes fail, every answer agrees with a replay of the log', async (t) => {
  const request = fc.oneof(fc.constantFrom('a', 'b', 'c.d', 'c_d', 'e'), fc.constant(null))
  const outcome = fc.constantFrom('stored', 'stored', 'lost', 'landed', 'partly landed')
  const rounds = fc.array(fc.tuple(outcome, fc.array(request, { minLength: 1, maxLength: 4 })))
  const property = fc.asyncProperty(rounds, async (script) => {
    const { session, faults, failures, send, stored } = await setUp(t)
    const [blocks, answers] = [[], []]
    for (const [fate, requests] of script) {
      faults.append = async (epoch, offset, batches) => {
        const kept = { lost: 0, 'partly landed': 1 }[fate]
        await session.append(epoch, offset, batches.slice(0, kept))
        if (fate !== 'stored') await diskFull()
      }
      const ask = async (name) => {
        const { ok, response } = await (name === null
          ? send('allocateProducerIds', { brokerId: 1, brokerEpoch: 1 })
          : send('createTopics', creation(topic(name))))
        if (ok && name === null) blocks.push(response.firstId)
        else if (ok) answers.push(response.topics[0])
      }
      await Promise.all(requests.map(ask))
    }
    const image = await stored()
    const agrees = ({ name, topicId, errorCode }) =>
      errorCode === ErrorCode.NONE
        ? image.topicByName(name)?.id === topicId
        : image.topicCollidingWith(name) !== undefined
    return (
      failures.length === 0 &&
      answers.every(agrees) &&
      new Set(blocks).size === blocks.length &&
      blocks.every((firstId) => firstId < image.nextProducerId)
    )
  })
  await t.notThrowsAsync(fc.assert(property, { seed: 1, numRuns: 30 }))
})

test('the pool asks for one block at a time, and again after a failure', async (t) => {
  const blocks = [undefined, { firstId: 10n, size: 2 }, { firstId: 50n, size: 2 }]
  const pool = new ProducerIdPool({
    async allocateProducerIds() {
      const block = blocks.shift()
      if (!block) throw new ApiError(ErrorCode.KAFKA_STORAGE_ERROR)
      return block
    },
  })
  await t.throwsAsync(pool.next(), { code: ErrorCode.KAFKA_STORAGE_ERROR })
  t.deepEqual(await Promise.all([pool.next(), pool.next(), pool.next()]), [10n, 11n, 50n])
  t.is(await pool.next(), 51n)
})

test('a pool that keeps a spare block asks for the next before it runs out', async (t) => {
  let blocks = 0
  const pool = new ProducerIdPool({
    allocateProducerIds: async () => ({ firstId: BigInt(blocks++) * 5000n, size: 1000 }),
  })
  await pool.keepSpareBlock()
  const take = async (count) => {
    let id
    for (let taken = 0; taken < count; taken++) id = await pool.next()
    return [id, blocks]
  }
  t.deepEqual(await take(400), [399n, 1])
  t.deepEqual(await take(200), [599n, 2])
  t.deepEqual(await take(401), [5000n, 2])
})
