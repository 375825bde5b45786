// `klamm produce` and `klamm consume` beside Java, librdkafka and KafkaJS, on both brokers.

import { fileURLToPath } from 'node:url'

import test from 'ava'

import { startKafka } from '#scripts/jvm/kafka.js'
import { runJava } from '#scripts/jvm/tools.js'
import { settingsOfEach, ProcessCluster } from '#scripts/process-cluster.js'
import { KLAMM } from '#scripts/klamm-cluster.js'

import { connected, producerOf } from '../clients/kafkajs-client.mjs'
import { BROKER_CONFIG, Jvm } from '../interop/clients/java-consumers.mjs'
import { JavaGroup } from '../interop/clients/java-group.mjs'
import { runKcat } from '../interop/clients/kcat.mjs'
import { cliAt } from '../support/cli.mjs'
import { CODEC_NAMES } from '../support/compression.mjs'
import { NumberedTopic } from '../support/consuming.mjs'
import { asInput, linesOf, numbered, watched } from '../support/record-lines.mjs'
import { codecsOf, storedBatches } from '../support/stored-records.mjs'
import { until } from '../support/until.mjs'

const ROUND_TRIP = fileURLToPath(new URL('../interop/clients/RoundTrip.java', import.meta.url))
const VALUES = numbered(500, 'größe '.repeat(50))
const config = {
  ...BROKER_CONFIG,
  'group.consumer.min.session.timeout.ms': 1000,
  'group.consumer.min.heartbeat.interval.ms': 100,
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
}

const addresses = {}
let kafka
let klamm
let jvm

test.before(async () => {
  klamm = await new ProcessCluster(KLAMM, config).open(settingsOfEach({ brokers: 1 }))
  kafka = await startKafka({ config })
  Object.assign(addresses, { Klamm: klamm.bootstrapServers[0], Kafka: kafka.address })
  jvm = await Jvm.start()
})

test.after.always(() => Promise.all([jvm?.kill(), kafka?.stop(), klamm?.close()]))

for (const name of ['Klamm', 'Kafka']) {
  test.serial(`${name}: every codec passes to and from Java and librdkafka`, async (t) => {
    const address = addresses[name]
    const cli = cliAt(t, address)
    const hex = (value) => Buffer.from(value).toString('hex')
    const input = asInput(VALUES.map((value) => `${Date.now()} null 0x${hex(value)}`))
    t.like(await runJava(ROUND_TRIP, [address, ...CODEC_NAMES], { input }), { code: 0 })
    for (const codec of CODEC_NAMES) {
      await runKcat(
        address,
        ['-P', '-t', codec, '-z', codec, '-X', 'linger.ms=100'],
        asInput(VALUES),
      )
      await cli.ok(`produce ${codec} -z ${codec}`, { input: asInput(VALUES) })
      const all = asInput([...VALUES, ...VALUES, ...VALUES])
      t.deepEqual(codecsOf(await storedBatches(address, codec)), [codec])
      t.is(await cli.ok(`consume ${codec} -e`), all)
      t.is(await runKcat(address, ['-C', '-t', codec, '-e', '-q', '-X', 'check.crcs=true']), all)
    }
  })

  for (const protocol of ['classic', 'cooperative', 'consumer']) {
    for (const first of ['Java', 'klamm']) {
      test(`${name}: a ${protocol} group that ${first} began is shared`, async (t) => {
        const address = addresses[name]
        const topic = await NumberedTopic.create(address, `${protocol}-${first}`, 4)
        const group = new JavaGroup(t, jvm, address, topic)
        if (first === 'Java') {
          group.add('java', protocol)
          await group.untilShares(4)
        }
        const args = `consume ${topic.name} --group ${group.id} --from-beginning`
        const ours = watched(cliAt(t, address).spawn(args, { terminal: true }))
        if (first === 'klamm') {
          await until(() => ours.stderr().includes('0, 1, 2, 3'))
          group.add('java', protocol)
        }
        await group.untilShares(2)
        await until(() => /partitions \d, \d for.*\n$/.test(ours.stderr()))
        await topic.append()
        await until(() => ours.lines().length >= 20 && group.values.length >= 20)

        ours.child.kill('SIGTERM')
        t.is((await ours.ended).code, 0)
        await topic.append()
        await until(() => group.values.length >= 60)
        t.deepEqual([...ours.lines(), ...group.values].toSorted(), topic.values.toSorted())
      })
    }
  }

  test(`${name}: partitions that are added are read from their start`, async (t) => {
    const address = addresses[name]
    const cli = cliAt(t, address)
    await NumberedTopic.create(address, 'growing', 1)
    const readers = ['consume growing -n 1', 'consume growing -n 1 --group growing'].map((args) => {
      return watched(cli.spawn(args, { terminal: true }))
    })
    await until(() => readers.every((reader) => reader.stderr() !== ''))
    const admin = await connected(t, { address }, (client) => client.admin())
    await admin.createPartitions({ topicPartitions: [{ topic: 'growing', count: 2 }] })
    await until(async () => (await cli.run('produce growing -p 1', { input: 'new' })).code === 0)
    for (const { ended } of readers) t.like(await ended, { code: 0, stdout: 'new\n' })
  })
}

test("Kafka: a transaction's marker at the end is stepped over", async (t) => {
  const { address } = kafka
  await NumberedTopic.create(address, 'marked', 1)
  const settings = { transactionalId: 'marker', maxInFlightRequests: 1, retry: { retries: 10 } }
  const producer = await producerOf(t, { address }, settings)
  // Kafka makes its transaction log at the first request, and refuses that one.
  const transaction = await until(() => producer.transaction().catch(() => false), 200)
  await transaction.send({ topic: 'marked', messages: [{ value: 'a' }, { value: 'b' }] })
  await transaction.commit()
  const admin = await connected(t, { address }, (client) => client.admin())
  await until(async () => (await admin.fetchTopicOffsets('marked'))[0].high === '3')
  t.deepEqual(linesOf(await cliAt(t, address).ok('consume marked -e')), ['a', 'b'])
})

test('a record that is never acknowledged fails the command', async (t) => {
  const lone = await new ProcessCluster(KLAMM).open(settingsOfEach({ brokers: 1 }))
  t.teardown(() => lone.close())
  const [address] = lone.bootstrapServers
  await NumberedTopic.create(address, 'doomed', 1)
  const cli = cliAt(t, address)
  const writer = cli.spawn('produce doomed')
  writer.child.stdin.write('kept\n')
  await cli.ok('consume doomed --from-beginning -n 1')
  await lone.broker(1).stop()
  writer.child.stdin.write('lost\n')
  const { code, stderr } = await writer.ended
  t.is(code, 3)
  t.regex(stderr, /Wrote up to line 1. From line 2 on, records may be missing.\n$/)
})
