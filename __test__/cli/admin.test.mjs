import test from 'ava'
import { createTopic, deleteTopic, raisePartitionCount } from '#dist/client/admin/topics.js'
import { ClusterClient } from '#dist/client/cluster-client.js'
import { ConnectionError } from '#dist/client/errors.js'
import { startGroupBroker } from '../apis/groups/group-requests.mjs'
import { cliAt } from '../support/cli.mjs'
import { until } from '../support/until.mjs'
import { rigAt } from './suites/admin-rig.mjs'

test.serial('flags that say too little or too much are refused', async (t) => {
  const cli = cliAt(t, (await startGroupBroker(t)).address)
  for (const [args, pattern] of [
    ['configs get', /--topic NAME, --broker ID or --cluster/],
    ['configs get --topic a --cluster', /cannot be used with/],
    ['configs set --topic a', /Say what to change/],
    ['configs set --topic a retention.ms', /name=value/],
    ['groups reset-offsets g --to-earliest --to-offset 0', /exactly one of/],
  ]) {
    await cli.fails(args, 2, pattern)
  }
})

test.serial('a look at a missing group does not create the offsets topic', async (t) => {
  const fresh = await startGroupBroker(t, { topics: {} })
  await cliAt(t, fresh.address).fails('groups describe nobody', 4, /no group "nobody"/)
  t.deepEqual(fresh.server.metadata.image.topics(), [])
})

/** Does `meanwhile` while the question waits, and then answers yes. */
async function answerAfter(cli, args, meanwhile) {
  const { child, ended } = cli.spawn(args, { terminal: true })
  let asked = ''
  child.stderr.on('data', (text) => (asked += text))
  await until(() => asked.includes('[y/N]'))
  await meanwhile()
  child.stdin.end('y\n')
  return ended
}

test.serial('a topic that takes the name while the question waits is spared', async (t) => {
  const { cli, admin, fill } = await rigAt(t, (await startGroupBroker(t)).address)
  await fill('reborn', [0])
  const ended = await answerAfter(cli, 'topics delete reborn', async () => {
    await admin.deleteTopics({ topics: ['reborn'] })
    await fill('reborn', [0])
  })
  t.like(ended, { code: 1, stdout: '' })
  t.true((await admin.listTopics()).includes('reborn'))
})

test.serial('a group that starts while the question waits keeps its offsets', async (t) => {
  const { cli, fill, commit, committed, joinConsumer } = await rigAt(
    t,
    (await startGroupBroker(t)).address,
  )
  await fill('raced', [3])
  await commit('racer', 'raced', [1])
  const reset = 'groups reset-offsets racer --to-latest'
  const { code, stderr } = await answerAfter(cli, reset, () => joinConsumer('racer', 'raced'))
  t.is(code, 1)
  t.regex(stderr, /has members/)
  t.deepEqual(await committed('racer', 'raced'), [1])
})

async function clientOfFreshBroker(t) {
  const { server } = await startGroupBroker(t, { topics: {} })
  const client = new ClusterClient(server.endpoints)
  t.teardown(() => client.close())
  await client.connect()
  return { client, server }
}

test.serial('of two who create a topic at once, one is told that it exists', async (t) => {
  const { client } = await clientOfFreshBroker(t)
  const both = await Promise.all([1, 2].map(() => createTopic(client, { name: 'wanted' })))
  t.deepEqual(
    both.map(({ isCreated }) => isCreated),
    [true, false],
  )
})

test.serial('a change whose answer is lost still counts as made', async (t) => {
  const { client, server } = await clientOfFreshBroker(t)
  const controller = await client.controller()
  const asked = new Set()
  client.controller = async () => ({
    async send(api, request) {
      const answer = await controller.send(api, request)
      if (asked.has(api)) return answer
      asked.add(api)
      throw new ConnectionError('lost')
    },
  })
  const { topic } = await createTopic(client, { name: 'once' })
  await raisePartitionCount(client, topic, 2)
  t.is(server.metadata.image.topicByName('once').partitions.length, 2)
  await deleteTopic(client, topic)
  t.deepEqual(server.metadata.image.topics(), [])
  t.is(asked.size, 3)
})
