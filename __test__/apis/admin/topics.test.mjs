import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import {
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteTopicsApi,
  DescribeTopicPartitionsApi,
} from '#dist/protocol/generated/apis.js'

import { errorsOf, growth, named } from '../../controller/admin-fixtures.mjs'
import { creation, topic } from '../../controller/fixtures.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { connect } from '../../support/client.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'
import { batchOf, produce, readAll } from '../../support/requests.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'

const create = (client, name) => client.send(CreateTopicsApi, 7, creation(topic(name)))

async function remove(client, name, version = 6) {
  const request = version < 6 ? { topicNames: [name] } : { topics: [named(name)] }
  return errorsOf((await client.send(DeleteTopicsApi, version, request)).responses)[0]
}

test('added partitions take writes by the time of the answer, and outlive a restart', async (t) => {
  const broker = await startTestBroker(t, { topics: { a: {} } })
  const client = await broker.connect()
  await produce(client, 'a', batchOf(['old']))
  await client.send(CreatePartitionsApi, 3, { topics: [growth('a', 3)] })
  t.like(await produce(client, 'a', batchOf(['new']), { partition: 2 }), { error: 'NONE' })
  await broker.restart()
  const reader = await broker.connect()
  t.deepEqual(await readAll(reader, 'a'), ['old'])
  t.deepEqual(await readAll(reader, 'a', { partition: 2 }), ['new'])
})

test('a deleted topic is gone by the time of the answer, and comes back empty', async (t) => {
  const broker = await startTestBroker(t)
  const client = await broker.connect()
  for (let version = DeleteTopicsApi.minVersion; version <= DeleteTopicsApi.maxVersion; version++) {
    await create(client, 'a')
    t.like(await produce(client, 'a', batchOf(['only'])), { error: 'NONE', baseOffset: 0 })
    t.is(await remove(client, 'a', version), 'NONE')
    t.false(existsSync(join(broker.dataDir, 'a-0')))
    t.is((await produce(client, 'a', batchOf(['late']))).error, 'UNKNOWN_TOPIC_OR_PARTITION')
  }
})

test('a topic that is deleted and created again has none of its old records after a kill', async (t) => {
  const [dataDir, copy] = [scratchFolder(t), scratchFolder(t)]
  const klamm = spawnKlamm(t, ['start', '--port', '0', '--data-dir', dataDir])
  const client = await connect((await klamm.ready()).bootstrapServers[0])
  t.teardown(() => client.close())
  for (const name of ['again', 'unfinished']) {
    await create(client, name)
    await produce(client, name, batchOf(['old']))
  }
  cpSync(join(dataDir, 'unfinished-0'), copy, { recursive: true })
  for (const name of ['again', 'unfinished']) t.is(await remove(client, name), 'NONE')
  await create(client, 'again')
  await produce(client, 'again', batchOf(['new']))
  klamm.child.kill('SIGKILL')
  await klamm.ended
  // As if the kill had come between the stored deletion and the removal of the folder.
  cpSync(copy, join(dataDir, 'unfinished-0'), { recursive: true })

  const reader = await (await startTestBroker(t, { dataDir })).connect()
  t.false(existsSync(join(dataDir, 'unfinished-0')))
  await create(reader, 'unfinished')
  t.deepEqual(await readAll(reader, 'again'), ['new'])
  t.deepEqual(await readAll(reader, 'unfinished'), [])
})

test('delete.topic.enable=false keeps the topic, with an error that each version knows', async (t) => {
  const config = { 'delete.topic.enable': false }
  const client = await (await startTestBroker(t, { config, topics: { a: {} } })).connect()
  t.is(await remove(client, 'a', 2), 'INVALID_REQUEST')
  t.is(await remove(client, 'a', 3), 'TOPIC_DELETION_DISABLED')
  t.is(await remove(client, 'a', 6), 'TOPIC_DELETION_DISABLED')
  t.deepEqual(await readAll(client, 'a'), [])
})

test("the broker's page size caps the client's", async (t) => {
  const config = { 'max.request.partition.size.limit': 2 }
  const broker = await startTestBroker(t, { config, topics: { a: { partitions: 3 } } })
  const page = await (await broker.connect()).send(DescribeTopicPartitionsApi, 0, { topics: [] })
  t.is(page.topics[0].partitions.length, 2)
  t.deepEqual(page.nextCursor, { topicName: 'a', partitionIndex: 2 })
})
