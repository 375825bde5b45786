import test from 'ava'

import { encodeAssignment, encodeSubscription } from '#dist/protocol/consumer-protocol.js'
import { SyncGroupApi } from '#dist/protocol/generated/apis.js'

import { ask, commit, committed, join, joinConsumerGroup } from '../apis/groups/group-requests.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { transactionalProducer } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { startConsole } from './rig.mjs'

const G = { groupId: 'g' }
const AS_CONSUMER = {
  protocolType: 'consumer',
  protocols: [{ name: 'range', metadata: encodeSubscription(['t']) }],
}

async function start(t, partitions, config) {
  const { broker, page } = await startConsole(t, { topics: { t: { partitions } }, config })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['a', 'b', 'c', 'd', 'e']))
  const findings = async () => (await page.call('group', G)).findings
  return { broker, page, client, findings }
}

test('a group without members shows its lag, and its offsets can be reset', async (t) => {
  const { page, client } = await start(t, 2)
  await commit(client, 2)
  await commit(client, 0, { groupId: 'Other/..', partitionIndex: 1 })
  t.like(await page.call('groups', { topic: 't' }), {
    total: 2,
    isComplete: true,
    rows: [
      { groupId: 'Other/..', lag: 0 },
      { ...G, state: 'Empty', coordinator: 1, memberCount: 0, lag: 3 },
    ],
  })
  t.like(await page.call('groups', { filter: 'other' }), { total: 1 })
  t.like(await page.call('groups', { topic: 'none' }), { total: 0 })
  t.like(await page.call('group', G), {
    lag: 3,
    topics: [{ topic: 't', lag: 3 }],
    findings: [{ kind: 'no-members' }],
  })
  t.like(await page.call('groupOffsets', G), {
    rows: [{ committedOffset: 2, endOffset: 5, lag: 3 }],
  })

  const reset = { ...G, target: { to: 'shift', by: 9 } }
  const plan = { total: 1, rows: [{ previousOffset: 2, offset: 5, isClamped: true }] }
  t.like(await page.call('resetOffsets', { ...reset, isDryRun: true }), plan)
  t.is(await committed(client), 2)
  t.like(await page.call('resetOffsets', { ...reset, isDryRun: false }), plan)
  t.is(await committed(client), 5)

  await page.call('deleteGroup', G)
  t.regex(await page.failure('group', G), /^not-found.*"g"/)
  t.regex(await page.failure('resetOffsets', { ...reset, isDryRun: false }), /^not-found/)
})

test('a classic rebalance names whom it waits for, and then who is left idle', async (t) => {
  const { broker, page, client, findings } = await start(t, 1)
  const first = await join(client, AS_CONSUMER)
  const { memberId } = first
  const assign = ({ generationId }) => {
    const assignedPartitions = [{ topic: 't', partitions: [0] }]
    const assignments = [
      { memberId, assignment: encodeAssignment({ assignedPartitions, userData: null }, 0) },
    ]
    return ask(client, SyncGroupApi, 3, { memberId, generationId, assignments })
  }
  const [awaitingLeader] = await findings()
  t.like(awaitingLeader, { kind: 'rebalance-waits', memberIds: [memberId] })
  t.regex(awaitingLeader.message, /to send the assignment/)
  await assign(first)
  t.deepEqual(await findings(), [])

  const joining = join(await broker.connect(), AS_CONSUMER)
  const [awaitingJoin] = await until(async () => (await findings()).length > 0 && findings())
  t.deepEqual(awaitingJoin.memberIds, [memberId])
  t.true(awaitingJoin.message.includes(`waits for "${memberId}"`))

  await assign(await join(client, { ...AS_CONSUMER, memberId }))
  const [idle] = await findings()
  t.like(idle, { kind: 'idle-members', memberIds: [(await joining).memberId] })
  t.regex(idle.message, /more members \(2\) than partitions \(1\)/)
  t.like(await page.call('groupMembers', { ...G, filter: memberId }), {
    total: 1,
    rows: [{ host: '127.0.0.1', assignment: [{ topic: 't', partitions: [0] }] }],
  })
  const reset = { ...G, target: { to: 'latest' }, isDryRun: false }
  t.regex(await page.failure('resetOffsets', reset), /^refused.*has members/)
})

test('on the consumer protocol, it names the member that must give up a partition', async (t) => {
  const { page, client, findings } = await start(t, 2)
  await joinConsumerGroup(client, 'g', { memberId: 'slow' })
  t.like(await page.call('group', G), { type: 'consumer', state: 'Stable', memberCount: 1 })
  t.deepEqual(await findings(), [])
  await joinConsumerGroup(client, 'g', { memberId: 'new' })
  const [waiting] = await findings()
  t.like(waiting, { kind: 'rebalance-waits', memberIds: ['slow'] })
  t.regex(waiting.message, /"slow".* to give up t-[01]\./)
})

test('an open transaction is named once the group has reached it', async (t) => {
  const { client, findings } = await start(t, 1)
  await produce(client, 't', batchOf(['f', 'g']))
  const producer = await transactionalProducer(client, 'payments-1')
  await producer.send('t', ['open'])
  const kinds = async () => (await findings()).map(({ kind }) => kind)
  await commit(client, 0)
  t.deepEqual(await kinds(), ['no-members'])

  await commit(client, 7)
  const [, open] = await findings()
  t.like(open, {
    kind: 'open-transaction',
    transactionalId: 'payments-1',
    partitions: [{ topic: 't', partition: 0 }],
  })
  t.regex(open.message, /"payments-1"/)
  await producer.commit()
  await producer.settled()
  t.deepEqual(await kinds(), ['no-members'])
})

test('an open transaction is named for a member that has committed nothing', async (t) => {
  const { client, findings } = await start(t, 1)
  await produce(client, 't', batchOf(['f', 'g']))
  await (await transactionalProducer(client, 'payments-1')).send('t', ['open'])
  await joinConsumerGroup(client, 'g', { memberId: 'latest' })
  t.like(await findings(), [{ kind: 'open-transaction', transactionalId: 'payments-1' }])
})
