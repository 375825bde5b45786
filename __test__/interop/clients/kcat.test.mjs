import test from 'ava'

import { startBroker } from '#dist/index.js'

import { buildBatch } from '../../support/batches.mjs'
import { connect } from '../../support/client.mjs'
import { CODEC_NAMES } from '../../support/compression.mjs'
import { checkResumeAfterKill } from '../../support/consuming.mjs'
import { codecsOf, storedBatches } from '../../support/stored-records.mjs'
import { runKcat } from './kcat.mjs'
import { ProduceApi } from '#dist/protocol/generated/apis.js'

/** Each compresses well, since librdkafka sends a batch plain when compressing does not pay. */
const RECORDS = Array.from({ length: 1000 }, (_, offset) => ({
  offset,
  key: offset % 4 === 1 ? null : `key ${offset} `.repeat(40),
  payload: offset % 4 === 3 ? null : `größe ${offset} `.repeat(40),
  headers: ['origin', 'kcat', 'nothing', null],
}))

let broker

const kcat = (args, input, address = broker.bootstrapServers[0]) => runKcat(address, args, input)

async function consume(topic, from) {
  const printed = await kcat(['-C', '-t', topic, '-o', from, '-e', '-J', '-X', 'check.crcs=true'])
  return printed
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
}

test.before(async () => {
  const converted = CODEC_NAMES.slice(1).map((codec) => [
    `to-${codec}`,
    { config: { 'compression.type': codec } },
  ])
  broker = await startBroker({
    topics: { ...Object.fromEntries(converted), timed: { partitions: 2 } },
  })
})

test.after.always(() => broker?.stop())

async function roundTrip(t, topic, codec, settings = []) {
  const input = RECORDS.map(({ key, payload }) => `${key ?? ''}\t${payload ?? ''}\n`).join('')
  const format = ['-K', '\t', '-Z', '-H', 'origin=kcat', '-H', 'nothing']
  await kcat(
    ['-P', '-t', topic, '-z', codec, ...format, '-X', 'batch.num.messages=300', ...settings],
    input,
  )
  const readBack = await consume(topic, 'beginning')
  t.deepEqual(
    readBack.map(({ offset, key, payload, headers }) => ({ offset, key, payload, headers })),
    RECORDS,
  )
  return storedBatches(broker.bootstrapServers[0], topic)
}

for (const codec of CODEC_NAMES) {
  test(`kcat reads back what it produced with codec ${codec}`, async (t) => {
    t.deepEqual(codecsOf(await roundTrip(t, codec, codec)), [codec])
  })
}

for (const codec of CODEC_NAMES.slice(1)) {
  test(`kcat reads what the broker compressed with ${codec}`, async (t) => {
    t.deepEqual(codecsOf(await roundTrip(t, `to-${codec}`, 'none')), [codec])
  })
}

test('kcat produces idempotently', async (t) => {
  const batches = await roundTrip(t, 'idempotent', 'none', ['-X', 'enable.idempotence=true'])
  t.true(
    batches.every((batch) => batch.producerId >= 0n && batch.baseSequence === batch.baseOffset),
  )
})

test('kcat lists all topics', async (t) => {
  const { brokers, topics } = JSON.parse(await kcat(['-L', '-J']))
  t.deepEqual(
    brokers.map(({ name }) => name),
    broker.bootstrapServers,
  )
  t.is(topics.find(({ topic }) => topic === 'timed').partitions.length, 2)
})

test('kcat starts reading at a time, inside a batch', async (t) => {
  const client = await connect(broker.bootstrapServers[0])
  t.teardown(() => client.close())
  const records = buildBatch({ records: [1000, 2000, 3000].map((timestamp) => ({ timestamp })) })
  await client.send(ProduceApi, 9, {
    acks: -1,
    timeoutMs: 30_000,
    topicData: [{ name: 'timed', partitionData: [{ records }] }],
  })
  t.deepEqual(
    (await consume('timed', 's@1500')).map(({ ts }) => ts),
    [2000, 3000],
  )
})

test("kcat reads in a group, and resumes from its commits after the broker's kill -9", (t) =>
  checkResumeAfterKill(t, async (address, topic) => {
    const args = ['-G', 'readers', '-X', 'auto.offset.reset=earliest', '-e', topic]
    return (await kcat(args, '', address)).trimEnd().split('\n')
  }))
