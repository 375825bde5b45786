// What the requests of access-requests.mjs find on a broker. Users have rights on the "open-" names
// only, and nothing is called "-missing".

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import {
  ConsumerGroupHeartbeatApi,
  CreateTopicsApi,
  InitProducerIdApi,
  OffsetCommitApi,
} from '#dist/protocol/generated/apis.js'

import { createAcls, listAcls } from '../../../support/acls.mjs'
import { connect } from '../../../support/client.mjs'
import { until } from '../../../support/until.mjs'
import { Conversation } from '../conversation.mjs'
import { recordsAt, UNKNOWN_ID } from '../requests.mjs'
import { ACLS } from './users.mjs'

const OTHER_UNKNOWN_ID = 'b3RoZXItdW5rbm93bi1pZA'
const LONGEST_TRANSACTION_MS = 900_000

export async function buildWorld({ address }) {
  const startMs = Date.now()
  const admin = new Conversation({ address }, '', await connect(address))
  const { client } = admin
  await createAcls(client, ACLS)
  await until(async () => (await listAcls(client)).length >= ACLS.length)

  const open = await admin.createTopic({ suffix: 'open-topic', partitions: 2 })
  const secret = await admin.createTopic({ suffix: 'secret-topic', partitions: 2 })
  for (const topic of [open, secret]) await admin.append(topic, { records: recordsAt(0) })

  // Answers give 0 for no producer, so no writer may have that id.
  await client.send(InitProducerIdApi, 5, { transactionalId: null })
  const producerIds = []
  for (const side of ['open', 'secret']) {
    await commitOffsets(client, `${side}-group`, [open, secret])
    await joinGroup(client, `${side}-consumers`, open)
    const options = { suffix: `${side}-writer`, timeoutMs: LONGEST_TRANSACTION_MS }
    const producer = await admin.producer(options)
    for (const { name } of [open, secret]) assert.equal(await producer.addPartitions(name), 'NONE')
    producerIds.push(producer.producerId)
  }
  await joinGroup(client, 'open-consumers-of-secret', secret)

  const topics = [
    open,
    { name: 'open-missing', id: UNKNOWN_ID },
    secret,
    { name: 'secret-missing', id: OTHER_UNKNOWN_ID },
  ]
  const topicNames = new Map(topics.map(({ id, name }) => [id, name]))
  let doomed
  return {
    startMs,
    producerIds,
    topicNames,
    open,
    secret,
    topics,
    close: () => admin.close(),
    /** A topic to delete. It is made anew if the last request has deleted it. */
    async doomedTopic() {
      const name = 'open-doomed'
      const request = { topics: [{ name, numPartitions: 1, replicationFactor: 1 }] }
      const [{ errorCode, topicId }] = (await client.send(CreateTopicsApi, 7, request)).topics
      if (errorCode === 0) topicNames.set((doomed = { name, id: topicId }).id, name)
      return doomed
    },
  }
}

function commitOffsets(client, groupId, topics) {
  const partitions = [{ partitionIndex: 0, committedOffset: 1 }]
  const request = { groupId, topics: topics.map(({ name }) => ({ name, partitions })) }
  return until(async () => {
    const answer = await client.send(OffsetCommitApi, 9, request)
    return answer.topics.every((topic) => topic.partitions[0].errorCode === 0)
  })
}

async function joinGroup(client, groupId, topic) {
  const { errorCode, assignment } = await client.send(ConsumerGroupHeartbeatApi, 1, {
    groupId,
    memberId: 'member',
    rebalanceTimeoutMs: 60_000,
    subscribedTopicNames: [topic.name],
    topicPartitions: [],
  })
  assert.equal(errorName(errorCode), 'NONE')
  assert.equal(assignment.topicPartitions.length, 1)
}
