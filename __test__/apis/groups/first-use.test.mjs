import test from 'ava'

import { ListGroupsApi } from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../../support/broker.mjs'
import { ROOT, spawnNode } from '../../support/node-process.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import {
  ask,
  commit,
  committed,
  join,
  joinConsumerGroup,
  startGroupBroker,
} from './group-requests.mjs'

test('the first requests of many groups all succeed, with no FindCoordinator before them', async (t) => {
  const broker = await startGroupBroker(t, { config: { 'offsets.topic.num.partitions': 50 } })
  const firsts = [
    async (client, groupId) => (await join(client, { groupId })).error === 'NONE',
    async (client, groupId) => (await joinConsumerGroup(client, groupId)).error === 'NONE',
    async (client, groupId) => (await commit(client, 1, { groupId })) === 'NONE',
    async (client, groupId) => (await committed(client, groupId)) === -1,
  ]
  const clients = await Promise.all(Array.from({ length: 20 }, () => broker.connect()))
  const successes = await Promise.all(
    clients.map((client, index) => firsts[index % firsts.length](client, `group-${index}`)),
  )
  t.deepEqual(
    successes,
    clients.map(() => true),
  )
})

test('a group whose offsets topic cannot be made has no coordinator', async (t) => {
  const broker = await startGroupBroker(t, { config: { 'offsets.topic.replication.factor': 3 } })
  t.is((await join(await broker.connect())).error, 'COORDINATOR_NOT_AVAILABLE')
  t.true(broker.logs.some(({ topic }) => topic === '__consumer_offsets'))
})

test('a new broker lists no groups', async (t) => {
  const broker = await startTestBroker(t)
  t.like(await ask(await broker.connect(), ListGroupsApi, 5), {
    error: 'NONE',
    groups: { length: 0 },
  })
})

test('the state machine is loaded only when there is a group', async (t) => {
  const script = `
    import { createRequire } from 'node:module'
    import { FindCoordinatorApi, HeartbeatApi, ListGroupsApi } from '#dist/protocol/generated/apis.js'
    import { startTestBroker } from './__test__/support/broker.mjs'
    const { cache } = createRequire(process.cwd() + '/')
    const report = () => console.log(Object.keys(cache).some((path) => /group-shard|re2js/.test(path)))
    const broker = await startTestBroker({ teardown() {} }, { dataDir: process.argv[1] })
    const client = await broker.connect()
    await client.send(FindCoordinatorApi, 3, { key: 'g' })
    await client.send(ListGroupsApi, 5, {})
    report()
    await client.send(HeartbeatApi, 4, { groupId: 'g' })
    report()
    await broker.stop()`
  const args = ['--input-type=module', '--eval', script, scratchFolder(t)]
  t.like(await spawnNode(t, args, { cwd: ROOT }).ended, { code: 0, stdout: 'false\ntrue\n' })
})
