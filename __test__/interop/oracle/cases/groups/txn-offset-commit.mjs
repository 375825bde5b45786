import {
  DeleteGroupsApi,
  OffsetDeleteApi,
  TxnOffsetCommitApi,
} from '#dist/protocol/generated/apis.js'

import { UNKNOWN_ID } from '../../requests.mjs'
import { STATIC_A, STATIC_B } from './classic-member.mjs'
import { PROMPT_HEARTBEAT } from './differences.mjs'
import { inGroup, offsetAt, topicWith } from './group.mjs'
import { mixedGroup } from './migration.mjs'
import { transactionOf } from './transaction.mjs'

export const api = TxnOffsetCommitApi

const inGeneration = (generationIdOrMemberEpoch) => ({ generationIdOrMemberEpoch })

/** Sends a new offset each time. */
async function senderOf(group, topic) {
  const transaction = await transactionOf(group)
  let offset = 0
  return (fields, partition = 0) =>
    transaction.send([topicWith(topic, offsetAt(partition, ++offset))], fields)
}

/** Before the group is added, and after the transaction has ended. */
async function sendOutsideTransaction(group, broker) {
  const topic = await broker.createTopic()
  const transaction = await transactionOf(group)
  await transaction.sendAlone([topicWith(topic, offsetAt(0, 1))])
  await transaction.send([topicWith(topic, offsetAt(0, 2))])
  await transaction.end(false)
  await transaction.sendAlone([topicWith(topic, offsetAt(0, 3))])
  await group.fetchOffsets([topicWith(topic, 0)], { requireStable: true })
}

export const cases = inGroup(api, [
  {
    title: 'stores offsets that count on commit, and not on abort',
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      const transaction = await transactionOf(group)
      const fields = { committedLeaderEpoch: 7, committedMetadata: 'größe' }
      for (const [offset, isCommit] of [false, true, false].entries()) {
        await transaction.send([topicWith(topic, offsetAt(0, offset, fields))])
        await transaction.send([topicWith(topic, offsetAt(1, offset, { committedMetadata: null }))])
        await group.fetchOffsets(null)
        await group.describeClassic()
        await transaction.end(isCommit)
        await group.fetchOffsets(null)
      }
    },
  },
  {
    title: 'lets the later record win, whichever transaction ends first',
    versions: '4-5',
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 3 })
      const [first, second] = [await transactionOf(group, 'p'), await transactionOf(group, 'q')]
      await group.commit([topicWith(topic, offsetAt(0, 1))])
      await first.send([topicWith(topic, offsetAt(0, 2), offsetAt(1, 2), offsetAt(2, 2))])
      await group.commit([topicWith(topic, offsetAt(1, 3))])
      await second.send([topicWith(topic, offsetAt(2, 4))])
      await second.end(true)
      await first.end(true)
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'stores offsets that OffsetDelete and DeleteGroups remove while they are pending',
    versions: '4-5',
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      const transaction = await transactionOf(group)
      const deletions = [
        [OffsetDeleteApi, { topics: [topicWith(topic, { partitionIndex: 0 })] }],
        [DeleteGroupsApi, { groupsNames: [group.id] }],
      ]
      for (const deletion of deletions) {
        await transaction.send([topicWith(topic, offsetAt(0, 1), offsetAt(1, 1))])
        await group.ask(...deletion)
        await transaction.end(true)
        await group.fetchOffsets([topicWith(topic, 0, 1)], { requireStable: true })
      }
    },
  },
  {
    title: 'refuses unknown partitions and long metadata, and stores the rest',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION', 'UNKNOWN_TOPIC_ID', 'OFFSET_METADATA_TOO_LARGE'],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      const transaction = await transactionOf(group)
      const missing = topicWith({ name: broker.name('missing'), id: UNKNOWN_ID }, offsetAt(0, 1))
      await transaction.sendAlone([missing])
      await transaction.sendAlone([])
      const long = offsetAt(1, 1, { committedMetadata: 'x'.repeat(4097) })
      await transaction.send([topicWith(topic, long)])
      await transaction.send([topicWith(topic, offsetAt(0, 1), long, offsetAt(2, 1)), missing])
      await transaction.end(true)
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'refuses the empty group id',
    errors: ['INVALID_GROUP_ID'],
    async run(group, broker) {
      const send = await senderOf(group, await broker.createTopic())
      await send({ groupId: '' })
    },
  },
  // Apart, since Kafka gives verifications that travel together the code that fits the first.
  {
    title: 'refuses offsets outside a transaction',
    versions: '0-3',
    errors: ['INVALID_TXN_STATE'],
    run: sendOutsideTransaction,
  },
  {
    title: 'calls offsets outside a transaction abortable',
    versions: '4',
    errors: ['TRANSACTION_ABORTABLE'],
    run: sendOutsideTransaction,
  },
  {
    title: 'refuses a producer that is fenced or unknown',
    errors: ['INVALID_PRODUCER_EPOCH', 'INVALID_PRODUCER_ID_MAPPING'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const offsets = [topicWith(topic, offsetAt(0, 1))]
      const zombie = await transactionOf(group)
      await zombie.sendAlone(offsets, { transactionalId: broker.name('unknown') })
      await zombie.sendAlone(offsets, { producerId: 1n << 40n })
      await zombie.send(offsets)
      await transactionOf(group)
      await zombie.sendAlone(offsets)
      await group.fetchOffsets([topicWith(topic, 0)], { requireStable: true })
    },
  },
  {
    title: 'checks member and generation in a classic group, in each state',
    versions: '3+',
    errors: ['ILLEGAL_GENERATION', 'GROUP_ID_NOT_FOUND', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const send = await senderOf(group, await broker.createTopic())
      await send({ memberId: 'nobody', ...inGeneration(1) })
      const [a] = await group.joined({})
      await send(a.identity)
      await a.assign([a])
      await send()
      await send(inGeneration(-2))
      await send({ ...a.identity, memberId: 'nobody' })
      await send({ ...a.identity, memberId: '' })
      await send({ ...a.identity, ...inGeneration(-1) })
      const stale = a.identity
      await group.admit(await group.classic('b'), [a])
      await send(stale)
      await send(a.identity)
    },
  },
  {
    title: 'checks the instance id',
    versions: '3+',
    errors: ['FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const send = await senderOf(group, await broker.createTopic())
      const [a] = await group.stable(STATIC_A, STATIC_B)
      for (const groupInstanceId of ['instance-a', 'instance-b', 'unknown', null]) {
        await send({ ...a.identity, groupInstanceId })
      }
      await send(STATIC_A)
    },
  },
  {
    title: 'checks member and epoch in a consumer group',
    versions: '2+',
    errors: ['ILLEGAL_GENERATION', 'STALE_MEMBER_EPOCH', 'UNKNOWN_MEMBER_ID'],
    differences: [PROMPT_HEARTBEAT],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      const send = await senderOf(group, topic)
      const a = await group.consumer('a', [topic], { serverAssignor: 'range' })
      const b = await group.consumer('b', [topic], { serverAssignor: 'range' })
      await a.join()
      const older = a.identity
      await b.joinBeside(a)
      await send(a.identity)
      await send()
      await send(inGeneration(-2))
      await send({ ...a.identity, ...inGeneration(99) })
      await send({ ...a.identity, memberId: 'nobody' })
      for (const partition of [0, 1]) await send(older, partition)
    },
  },
  {
    title: 'checks the generation of a classic member of a consumer group',
    versions: '5+',
    errors: ['ILLEGAL_GENERATION'],
    async run(group, broker) {
      const { topic, classic } = await mixedGroup(group, broker)
      const send = await senderOf(group, topic)
      await send(classic.identity)
      await send({ ...classic.identity, ...inGeneration(99) })
    },
  },
])
