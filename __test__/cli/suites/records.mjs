import kafkajs from 'kafkajs'

import { connected, producerOf } from '../../clients/kafkajs-client.mjs'
import { buildBatch } from '../../support/batches.mjs'
import { cliAt } from '../../support/cli.mjs'
import { connect } from '../../support/client.mjs'
import { NumberedTopic } from '../../support/consuming.mjs'
import { asInput, linesOf, numbered, recordsIn, watched } from '../../support/record-lines.mjs'
import { produce } from '../../support/requests.mjs'
import { codecsOf, sampleRecords, storedBatches } from '../../support/stored-records.mjs'
import { until } from '../../support/until.mjs'

const { CompressionTypes, Partitioners } = kafkajs

export function recordsSuite(test, addressOf) {
  /** Each case gets a topic, and a group of the same name. */
  const recordsCase = (title, topic, { partitions = 1, config = {} }, body) => {
    test.serial(`records: ${title}`, async (t) => {
      const address = addressOf()
      const admin = await connected(t, { address }, (kafka) => kafka.admin())
      const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }))
      await createTopic(admin, { topic, numPartitions: partitions, configEntries })
      await body(t, { address, admin, topic, cli: cliAt(t, address) })
    })
  }

  recordsCase('lines are read as people write them', 'lines', {}, async (t, { cli, address }) => {
    const input = Buffer.concat([Buffer.from('\ufeffone\r\n\ngröße\n'), Buffer.of(0xff, 0x1b)])
    t.is(
      await cli.ok('produce lines', { input }),
      'Wrote 4 records to "lines" (partition 0, from offset 0).\n',
    )
    const batches = await storedBatches(address, 'lines')
    t.deepEqual(
      batches.flatMap(({ records }) =>
        records.map(({ key, value }) => [key, value.toString('hex')]),
      ),
      ['6f6e65', '', '6772c3b6c39f65', 'ff1b'].map((hex) => [null, hex]),
    )
    t.true(
      batches.every((batch) => batch.producerId >= 0n && batch.baseSequence === batch.baseOffset),
    )

    const piped = cli.spawn('consume lines --from-beginning --max-messages 4')
    piped.child.stdout.setEncoding('hex')
    t.like(await piped.ended, { code: 0, stderr: '', stdout: '6f6e650a0a6772c3b6c39f650aff1b0a' })
    t.is(await cli.ok('consume lines -e', { terminal: true }), 'one\n\ngröße\n\\xff\\x1b\n')
  })

  recordsCase('JSON carries every codec and every kind of record', 'codecs', {}, async (t, on) => {
    const { cli, address, admin } = on
    const records = sampleRecords(60)
    const producer = await producerOf(t, on)
    const messageOf = ({ timestamp, key, value, headers }) => ({
      timestamp: String(timestamp),
      key,
      value,
      headers: Object.fromEntries(headers.map((header) => [header.key, header.value])),
    })
    for (const [at, codec] of ['None', 'GZIP', 'Snappy', 'LZ4', 'ZSTD'].entries()) {
      // KafkaJS cannot write a header whose value is null.
      const some = records.slice(at * 10, at * 10 + 10)
      for (const record of some) record.headers = record.headers.slice(0, 1)
      await producer.send({
        topic: 'codecs',
        compression: CompressionTypes[codec],
        messages: some.map(messageOf),
      })
    }
    for (const record of records.slice(50)) record.headers.push(...record.headers)
    const client = await connect(address)
    t.teardown(() => client.close())
    const rest = records.slice(50)
    await produce(client, 'codecs', buildBatch({ records: rest, compression: 'snappy-xerial' }))

    const dump = await cli.ok('consume codecs --exit-at-end --json')
    t.deepEqual(recordsIn(dump), records)

    await createTopic(admin, { topic: 'codecs-copy', numPartitions: 1 })
    t.deepEqual(await cli.json('produce codecs-copy -z lz4', { input: dump }), {
      topic: 'codecs-copy',
      records: 60,
      partitions: [{ partition: 0, records: 60, firstOffset: 0, lastOffset: 59 }],
    })
    const copied = await storedBatches(address, 'codecs-copy')
    t.deepEqual(codecsOf(copied), ['lz4'])
    t.deepEqual(
      copied.flatMap((batch) => batch.records),
      records,
    )
  })

  recordsCase('keys go where Java puts them', 'keyed', { partitions: 7 }, async (t, { cli }) => {
    const keys = numbered(40, 'kü').map((key, at) => key.repeat(1 + (at % 5)))
    const input = asInput(keys.map((key) => `${key}\ta\tb`))
    await cli.ok(['produce', 'keyed', '-K', '\\t', '-H', 'h=1=2', '-H', 'h'], { input })
    const place = Partitioners.JavaCompatiblePartitioner()
    const partitionMetadata = numbered(7).map((_, partitionId) => ({ partitionId, leader: 1 }))
    const partitionOf = (key) => place({ topic: 'keyed', partitionMetadata, message: { key } })
    const printed = await cli.ok(['consume', 'keyed', '-e', '-f', '%t %p %k|%v|%h\\n'])
    t.deepEqual(
      linesOf(printed).toSorted(),
      keys.map((key) => `keyed ${partitionOf(key)} ${key}|a\tb|h=1=2,h`).toSorted(),
    )
  })

  recordsCase(
    'reading starts at an offset or a time',
    'starts',
    { partitions: 2 },
    async (t, { cli }) => {
      const baseMs = Date.now() - 3600_000
      const records = numbered(10).map((value, at) => {
        return { partition: at < 8 ? 0 : 1, timestamp: baseMs + at, key: 'k', value }
      })
      await cli.ok('produce starts --json', {
        input: asInput(records.map((one) => JSON.stringify(one))),
      })
      const read = async (flags) => linesOf(await cli.ok(`consume starts -e ${flags}`)).toSorted()
      t.deepEqual(await read('--offset 6 -K ='), ['k=6', 'k=7'])
      t.deepEqual(await read('--offset -3'), ['5', '6', '7', '8', '9'])
      t.deepEqual(await read(`--since ${baseMs + 9}`), ['9'])
      t.deepEqual(await read('--partition 1 -f %o@%T\\n'), [`0@${baseMs + 8}`, `1@${baseMs + 9}`])
      await cli.fails('consume starts --offset 9', 4, /Offset 9 is past the end of "starts", at 8/)
    },
  )

  const small = { config: { 'max.message.bytes': '2000', 'cleanup.policy': 'compact' } }
  recordsCase('a failure names its line', 'refusing', small, async (t, { cli, address }) => {
    const fine = numbered(300, 'key:')
    await cli.fails(
      'produce refusing -K :',
      1,
      /Line 301: .*max.message.bytes. Wrote up to line 300/,
      {
        input: asInput([...fine, `key:${'x'.repeat(3000)}`]),
      },
    )
    await cli.fails(
      'produce refusing -K :',
      2,
      /Line 3: It has no ":".* up to line 2, and no more/,
      {
        input: 'key:last\n\nstray\nkey:never\n',
      },
    )
    await cli.fails('produce refusing --json', 1, /Line 2: .*without (a )?key/, {
      input: '{"key":"a","value":"b"}\n{"value":"b"}\n',
    })
    const stored = (await storedBatches(address, 'refusing')).flatMap((batch) => batch.records)
    t.deepEqual(
      stored.map(({ value }) => String(value)),
      [...numbered(300), 'last'],
    )
    await cli.fails('produce refusin', 4, /no topic "refusin". Did you mean "refusing"/, {
      input: 'a',
    })
  })

  recordsCase('a typed line arrives at once', 'typed', {}, async (t, { cli }) => {
    await cli.ok('produce typed', { input: 'old' })
    const reader = watched(cli.spawn('consume typed', { terminal: true }))
    const piped = cli.spawn('consume typed --from-beginning')
    const writer = cli.spawn('produce typed')
    await until(() => reader.stderr().includes('Waiting for new records'))
    writer.child.stdin.write('\u001b[2Jhello\nunfinished')
    await reader.line(/hello/)
    writer.child.kill('SIGINT')
    t.like(await writer.ended, {
      code: 130,
      stderr: 'klamm: Interrupted. Wrote up to line 1, and no more.\n',
    })
    reader.child.kill('SIGINT')
    t.like(await reader.ended, { code: 0, stdout: '\\u001b[2Jhello\n' })

    // No further record comes to make a write fail.
    await piped.line(/hello/)
    piped.child.stdout.destroy()
    t.like(await piped.ended, { code: 0, stderr: '' })
  })

  recordsCase('a group commits only what was printed', 'printed', {}, async (t, { cli, admin }) => {
    const values = numbered(3000).map((value) => value.padEnd(1000))
    await cli.ok('produce printed', { input: asInput(values) })
    const read = 'consume printed --group printed --from-beginning'
    t.deepEqual(linesOf(await cli.ok(`${read} -n 3`)), values.slice(0, 3))
    t.deepEqual(await committed(admin, 'printed'), [3])

    const slow = cli.spawn(read)
    slow.child.stdout.pause()
    await until(async () => (await committed(admin, 'printed'))[0] > 3, 100)
    slow.child.kill('SIGTERM')
    const { code, stdout } = await slow.ended
    const [offset] = await committed(admin, 'printed')
    t.is(code, 143)
    t.true(offset < values.length, 'the pipe held it back')
    t.deepEqual(linesOf(stdout).slice(0, offset - 3), values.slice(3, offset))
    t.like((await admin.describeGroups(['printed'])).groups[0], { state: 'Empty' })
    t.deepEqual(linesOf(await cli.ok(`${read} -e`)), values.slice(offset))
  })

  recordsCase('a group is shared with KafkaJS', 'shared', { partitions: 4 }, async (t, on) => {
    const topic = new NumberedTopic(on.address, 'shared', 4)
    const ours = watched(on.cli.spawn('consume shared --group shared', { terminal: true }))
    await until(() => ours.stderr().includes('partitions 0, 1, 2, 3'))
    await topic.append()
    await until(() => ours.lines().length === 40)

    const theirs = []
    const settings = {
      groupId: 'shared',
      maxWaitTimeInMs: 50,
      heartbeatInterval: 100,
      retry: { retries: 5 },
    }
    const consumer = await connected(t, on, (kafka) => kafka.consumer(settings))
    await consumer.subscribe({ topic: 'shared', fromBeginning: true })
    await consumer.run({
      eachMessage: async ({ message }) => void theirs.push(String(message.value)),
    })
    await topic.append()
    await until(() => ours.lines().length === 60 && theirs.length === 20)

    ours.child.kill('SIGINT')
    t.is((await ours.ended).code, 0)
    await topic.append()
    await until(() => theirs.length >= 60)
    t.deepEqual([...ours.lines(), ...theirs].toSorted(), topic.values.toSorted())
  })
}

/** Kafka answers before the leaders have opened their logs. */
async function createTopic(admin, spec) {
  await admin.createTopics({ topics: [spec], waitForLeaders: false })
  await until(() => admin.fetchTopicOffsets(spec.topic).catch(() => false), 50)
}

async function committed(admin, name) {
  const [{ partitions }] = await admin.fetchOffsets({ groupId: name, topics: [name] })
  return partitions.map(({ offset }) => Number(offset))
}
