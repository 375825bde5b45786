import test from 'ava'

import { produceOne } from '../../support/ask.mjs'
import { connect } from '../../support/client.mjs'
import { quotasOf } from '../../support/quotas.mjs'
import { startWithTool } from './tool.mjs'

const TOOL = 'org.apache.kafka.tools.ConfigCommand'
const TOPICS = { orders: { config: { 'retention.ms': 60_000 } } }

const settingsIn = (output) =>
  Array.from(output.matchAll(/^ {2}(\S+) sensitive=false/gm), ([, s]) => s)

test.serial("ConfigCommand adds, deletes and describes a topic's settings", async (t) => {
  const { run, fail } = await startWithTool(t, TOOL, TOPICS)
  const topic = '--entity-type topics --entity-name orders'
  await run(
    `${topic} --alter --add-config cleanup.policy=[compact,delete] --delete-config retention.ms`,
  )
  t.regex(await fail(`${topic} --alter --add-config segment.ms=soon`), /"soon" for segment\.ms/)
  t.deepEqual(settingsIn(await run(`${topic} --describe`)), ['cleanup.policy=compact,delete'])
})

test.serial("ConfigCommand adds, deletes and describes the brokers' defaults", async (t) => {
  const { address, run } = await startWithTool(t, TOOL, TOPICS)
  const broker = '--entity-type brokers --entity-name 1'
  const write = async () => (await produceOne(address, 'orders', 'x'.repeat(500))).errorCode === 0

  await run('--entity-type brokers --entity-default --alter --add-config message.max.bytes=100')
  await run(`${broker} --alter --add-config message.max.bytes=1000`)
  t.true(await write())
  const described = await run('--entity-type brokers --describe')
  t.deepEqual(settingsIn(described), ['message.max.bytes=1000', 'message.max.bytes=100'])

  await run(`${broker} --alter --delete-config message.max.bytes`)
  t.false(await write())
  const all = settingsIn(await run(`${broker} --describe --all`))
  for (const setting of ['message.max.bytes=100', 'log.retention.hours=168', 'node.id=1']) {
    t.true(all.includes(setting), setting)
  }
})

test.serial("ConfigCommand sets and describes a quota for a user's clients", async (t) => {
  const { address, run } = await startWithTool(t, TOOL)
  const entity = '--entity-type users --entity-name alice --entity-type clients --entity-default'
  await run(`${entity} --alter --add-config producer_byte_rate=1024,request_percentage=2.5`)
  const client = await connect(address)
  t.teardown(() => client.close())
  t.deepEqual(await quotasOf(client, { user: 'alice', 'client-id': null }), {
    producer_byte_rate: 1024,
    request_percentage: 2.5,
  })
  t.regex(await run(`${entity} --describe`), /'alice'.*default client-id.*producer_byte_rate=1024/)
})
