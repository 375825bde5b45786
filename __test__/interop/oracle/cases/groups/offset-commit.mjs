import {
  DeleteGroupsApi,
  DescribeGroupsApi,
  OffsetCommitApi,
} from '#dist/protocol/generated/apis.js'

import { HOUR_MS, UNKNOWN_ID } from '../../requests.mjs'
import { STATIC_A, STATIC_B } from './classic-member.mjs'
import { COMMIT_TOO_LARGE, PROMPT_HEARTBEAT } from './differences.mjs'
import { inGroup, offsetAt, topicWith } from './group.mjs'
import { mixedGroup } from './migration.mjs'

export const api = OffsetCommitApi

const MAX_METADATA = 4096

/** Commits a new offset each time, and reads back whether it was stored. */
function committer(group, topic, partition = 0) {
  let offset = 0
  return async (...fields) => {
    const topics = [topicWith(topic, offsetAt(partition, ++offset))]
    await group.commit(topics, Object.assign({}, ...fields))
    await group.fetchOffsets(null)
  }
}

const inGeneration = (generationIdOrMemberEpoch) => ({ generationIdOrMemberEpoch })

export const cases = inGroup(api, [
  {
    title: 'stores any offset, with its leader epoch and its metadata',
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 4 })
      const offsets = [
        offsetAt(0, 2 ** 50, { committedLeaderEpoch: 7, committedMetadata: 'größe' }),
        offsetAt(1, 0, { committedMetadata: null }),
        offsetAt(2, -1),
        offsetAt(3, -5),
      ]
      for (const retentionTimeMs of [-1, HOUR_MS]) {
        await group.commit([topicWith(topic, ...offsets)], { retentionTimeMs })
        await group.fetchOffsets(null)
      }
    },
  },
  {
    title: 'keeps the last offset of a partition that is named twice',
    async run(group, broker) {
      const topic = await broker.createTopic()
      await group.commit([topicWith(topic, offsetAt(0, 9), offsetAt(0, 3))])
      await group.fetchOffsets(null)
      await group.commit([topicWith(topic, offsetAt(0, 8)), topicWith(topic, offsetAt(0, 2))])
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'refuses metadata over offset.metadata.max.bytes, for that partition alone',
    errors: ['OFFSET_METADATA_TOO_LARGE'],
    async run(group, broker) {
      const texts = [
        'x'.repeat(MAX_METADATA + 1),
        'x'.repeat(MAX_METADATA),
        'ö'.repeat(MAX_METADATA),
      ]
      const offsets = texts.map((committedMetadata, at) => offsetAt(at, 1, { committedMetadata }))
      await group.commit([topicWith(await broker.createTopic({ partitions: 3 }), ...offsets)])
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'refuses a commit too large for one batch, and stores none of it',
    versions: '9',
    errors: ['UNKNOWN_SERVER_ERROR'],
    differences: [COMMIT_TOO_LARGE],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 100 })
      const committedMetadata = '€'.repeat(MAX_METADATA)
      const offsets = Array.from({ length: 100 }, (_, at) => offsetAt(at, 1, { committedMetadata }))
      await group.commit([topicWith(topic, ...offsets)])
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'refuses unknown topics and partitions, and stores the rest',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION', 'UNKNOWN_TOPIC_ID', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const missing = topicWith({ name: broker.name('missing'), id: UNKNOWN_ID }, offsetAt(0, 1))
      await group.commit([missing])
      await group.commit([])
      await group.describeClassic()
      const offsets = [0, 1, -1].map((partition) => offsetAt(partition, 1))
      await group.commit([topicWith(await broker.createTopic(), ...offsets), missing])
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'refuses a generation of a group that does not exist',
    errors: ['ILLEGAL_GENERATION', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      await committer(group, await broker.createTopic())({ memberId: 'nobody' }, inGeneration(1))
    },
  },
  {
    title: 'checks member and generation in a classic group, in each state',
    errors: ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const commit = committer(group, await broker.createTopic())
      const [a] = await group.joined({})
      await commit(a.identity)
      await a.assign([a])
      await commit(a.identity)
      await commit()
      await commit(a.identity, { memberId: 'nobody' })
      await commit(a.identity, inGeneration(-1))

      const b = await group.classic('b')
      const { answer } = await group.beginRebalance(b, 2)
      const stale = a.identity
      await commit(stale)
      await Promise.all([answer, a.join()])
      await group.syncAll([a, b])
      await commit(stale)

      await a.leave()
      await b.leave()
      await commit(a.identity)
      await commit()
    },
  },
  {
    title: 'checks the instance id',
    versions: '7+',
    errors: ['FENCED_INSTANCE_ID', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const commit = committer(group, await broker.createTopic())
      const [a] = await group.stable(STATIC_A, STATIC_B)
      for (const groupInstanceId of ['instance-a', 'instance-b', 'unknown', null]) {
        await commit(a.identity, { groupInstanceId })
      }
    },
  },
  {
    title: 'checks member and epoch in a consumer group',
    errors: ['UNSUPPORTED_VERSION', 'STALE_MEMBER_EPOCH', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const commit = committer(group, topic)
      const a = await group.consumer('a', [topic])
      await a.join()
      await commit(a.identity)
      await commit(a.identity, inGeneration(99))
      await commit(a.identity, inGeneration(0))
      await commit(a.identity, { memberId: 'nobody' })
      await commit()
      await a.leave()
      await commit()
    },
  },
  {
    title: 'accepts an older epoch for a partition that the member has owned since',
    differences: [PROMPT_HEARTBEAT],
    versions: '9+',
    errors: ['STALE_MEMBER_EPOCH'],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      const a = await group.consumer('a', [topic], { serverAssignor: 'range' })
      const b = await group.consumer('b', [topic], { serverAssignor: 'range' })
      await a.join()
      const older = a.identity
      await b.joinBeside(a)
      for (const partition of [0, 1]) await committer(group, topic, partition)(older)
      await b.leave()
      await a.heartbeat()
      for (const partition of [0, 1]) await committer(group, topic, partition)(older)
    },
  },
  {
    title: 'checks the generation of a classic member of a consumer group',
    errors: ['ILLEGAL_GENERATION'],
    async run(group, broker) {
      const { topic, classic } = await mixedGroup(group, broker)
      const commit = committer(group, topic)
      await commit(classic.identity)
      await commit(classic.identity, inGeneration(99))
    },
  },
  {
    title: 'takes the empty string for a group id',
    versions: '8',
    async run(group, broker) {
      const topic = await broker.createTopic()
      await group.commit([topicWith(topic, offsetAt(0, 1))], { groupId: '' })
      await group.fetchOffsets([topicWith(topic, 0)], { groupId: '' })
      await group.ask(DescribeGroupsApi, { groups: [''] })
      await group.ask(DeleteGroupsApi, { groupsNames: [''] })
    },
  },
])
