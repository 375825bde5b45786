import { join as joinPath } from 'node:path'

import test from 'ava'
import kafkajs from 'kafkajs'

import { DeleteGroupsApi, LeaveGroupApi, SyncGroupApi } from '#dist/protocol/generated/apis.js'
import { runJava } from '#scripts/jvm/tools.js'

import {
  ask,
  commit,
  join,
  joinConsumerGroup,
  startGroupBroker,
} from '../apis/groups/group-requests.mjs'
import { metadataOf } from '../support/ask.mjs'
import { transactionalProducer } from '../support/transactions.mjs'

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol

/** A group that starts classic, moves to the consumer protocol, empties and is deleted. */
async function liveThroughEveryRecord(t, client) {
  const metadata = MemberMetadata.encode({ version: 0, topics: ['t'] })
  const protocols = [{ name: 'range', metadata }]
  const { memberId, generationId } = await join(client, { protocolType: 'consumer', protocols })
  const assignment = MemberAssignment.encode({
    version: 0,
    assignment: { t: [0, 1, 2] },
    userData: Buffer.alloc(0),
  })
  await ask(client, SyncGroupApi, 3, {
    memberId,
    generationId,
    assignments: [{ memberId, assignment }],
  })
  const fields = { memberId, generationIdOrMemberEpoch: generationId, committedMetadata: 'note' }
  t.is(await commit(client, 42, { ...fields, committedLeaderEpoch: 0 }), 'NONE')
  t.is(await commit(client, 43, { ...fields, version: 2, retentionTimeMs: 60_000 }), 'NONE')
  const producer = await transactionalProducer(client, 'writer')
  t.is(await producer.sendOffset('g', 't', 44), 'NONE')
  t.is(await producer.commit(), 'NONE')
  await producer.settled()

  const newcomer = { memberId: 'newcomer', subscribedTopicRegex: 't.*', rackId: 'rack' }
  t.is((await joinConsumerGroup(client, 'g', newcomer)).error, 'NONE')
  await ask(client, LeaveGroupApi, 3, { members: [{ memberId }] })
  await joinConsumerGroup(client, 'g', { memberId: 'newcomer', memberEpoch: -1 })
  t.like(await client.send(DeleteGroupsApi, 2, { groupsNames: ['g'] }), {
    results: [{ errorCode: 0 }],
  })
}

test("Kafka's DumpLogSegments decodes every type of record in our offsets topic", async (t) => {
  const broker = await startGroupBroker(t)
  const [{ topicId }] = (await metadataOf(broker.address)).topics
  await liveThroughEveryRecord(t, await broker.connect())
  await broker.stop()

  const segment = joinPath(broker.dataDir, '__consumer_offsets-0', '00000000000000000000.log')
  const args = ['--files', segment, '--offsets-decoder']
  const { stdout, stderr, code } = await runJava('org.apache.kafka.tools.DumpLogSegments', args)
  t.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  const lines = stdout.split('\n').filter((line) => line.startsWith('| offset'))
  t.regex(stdout, /isTransactional: true isControl: false/)
  t.regex(stdout, /endTxnMarker: COMMIT/)
  const records = lines
    .filter((line) => !line.includes('endTxnMarker'))
    .map((line) => {
      const [, key, value] = / key: (\{.*\}) payload: (\{.*\}|<DELETE>)$/.exec(line)
      return {
        type: Number(JSON.parse(key).type),
        value: value === '<DELETE>' ? null : JSON.parse(value),
      }
    })
  const valuesOf = (type) =>
    records.filter((record) => record.type === type).map(({ value }) => value)

  const types = [1, 2, 3, 5, 6, 7, 8]
  t.deepEqual([...new Set(records.map(({ type }) => type))].toSorted(), types)
  for (const type of types) t.is(valuesOf(type).at(-1), null, `type ${type} ends in a tombstone`)

  t.like(valuesOf(1), [
    { version: '4', data: { offset: 42, leaderEpoch: 0, metadata: 'note', topicId } },
    { version: '1', data: { offset: 43 } },
    { version: '4', data: { offset: 44, topicId } },
  ])
  const partitions = [0, 1, 2]
  const classic = valuesOf(2).find((value) => value?.data.members.length > 0)
  t.like(classic, {
    version: '3',
    data: {
      protocol: 'range',
      members: [
        {
          clientHost: '/127.0.0.1',
          subscription: { topics: ['t'] },
          assignment: { assignedPartitions: [{ topic: 't', partitions }] },
        },
      ],
    },
  })
  t.true(valuesOf(3).some((value) => value?.data.epoch > 1))
  t.like(valuesOf(5)[0].data, {
    subscribedTopicNames: ['t'],
    classicMemberMetadata: { supportedProtocols: [{ name: 'range' }] },
  })
  t.like(valuesOf(5).find((value) => value?.data.rackId === 'rack').data, {
    subscribedTopicRegex: 't.*',
  })
  t.true(valuesOf(6).some((value) => value?.data.assignmentEpoch > 1))
  t.like(valuesOf(7)[0].data, { topicPartitions: [{ topicId, partitions }] })
  t.like(valuesOf(8)[0].data, { memberEpoch: 1, assignedPartitions: [{ topicId, partitions }] })
})
