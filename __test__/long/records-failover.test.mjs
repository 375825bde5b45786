// `klamm produce` and `klamm consume` while a broker gets kill -9.

import test from 'ava'

import { startKafkaCluster } from '#scripts/jvm/kafka.js'
import { startKlammCluster } from '#scripts/klamm-cluster.js'

import { connected } from '../clients/kafkajs-client.mjs'
import { cliAt } from '../support/cli.mjs'
import { asInput, linesOf, numbered } from '../support/record-lines.mjs'

const VALUES = numbered(200_000)
const config = {
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 1,
  'min.insync.replicas': 2,
}

for (const [name, start] of Object.entries({
  Klamm: startKlammCluster,
  Kafka: startKafkaCluster,
})) {
  test.serial(`${name}: a failover loses and repeats nothing`, async (t) => {
    const cluster = await start({ config })
    t.teardown(() => cluster.close())
    const cli = cliAt(t, cluster.bootstrapServers.join(','))
    await cli.ok('topics create events --partitions 3 --replication-factor 3')
    const reader = cli.spawn(`consume events -g readers --from-beginning -n ${VALUES.length}`)
    const writer = cli.spawn('produce events')
    writer.child.stdin.write(asInput(VALUES.slice(0, 1000)))
    await reader.line(/^999$/)

    // The group's coordinator also leads one of the partitions.
    const admin = await connected(t, cluster.broker(1), (kafka) => kafka.admin())
    const { topics } = await admin.fetchTopicMetadata({ topics: ['__consumer_offsets'] })
    writer.child.stdin.write(asInput(VALUES.slice(1000, 100_000)))
    await reader.line(/^\d{5}$/)
    await cluster.broker(topics[0].partitions[0].leader).kill()
    writer.child.stdin.end(asInput(VALUES.slice(100_000)))

    const [written, read] = await Promise.all([writer.ended, reader.ended])
    t.is(written.code, 0, written.stderr)
    t.is(read.code, 0, read.stderr)
    t.true(
      linesOf(read.stdout)
        .toSorted((a, b) => a - b)
        .join() === VALUES.join(),
    )
    t.is(await cli.ok('consume events -g readers -e'), '')
  })
}
