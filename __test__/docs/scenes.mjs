// What a block of the manual takes for granted, by the name in its mark `given`.

import { chmodSync, copyFileSync } from 'node:fs'
import { join } from 'node:path'

import { Kafka, logLevel, Partitioners } from 'kafkajs'
import { quote } from 'shell-quote'

import { fetchJars } from '#scripts/jvm/jars.js'
import { findJava } from '#scripts/jvm/java.js'
import { QUICK_START_FLAGS } from '#scripts/jvm/tools.js'
import { startZooKeeper } from '#scripts/jvm/zookeeper.js'
import { startEmbeddedCluster } from '../support/embedded-cluster.mjs'

/** The main classes of those of Kafka's scripts that the pages use. */
const KAFKA_SCRIPTS = {
  'kafka-cluster.sh': 'org.apache.kafka.tools.ClusterTool',
  'kafka-configs.sh': 'org.apache.kafka.tools.ConfigCommand',
}

async function installKafkaScripts(reader) {
  const [java, classpath] = await Promise.all([findJava(), fetchJars('kafka')])
  for (const [name, mainClass] of Object.entries(KAFKA_SCRIPTS)) {
    const command = quote([java.command, ...QUICK_START_FLAGS, '-cp', classpath, mainClass])
    chmodSync(reader.write(`node_modules/.bin/${name}`, `#!/bin/sh\nexec ${command} "$@"\n`), 0o755)
  }
}

async function startCluster(reader, topics) {
  const config = {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
    'offsets.topic.num.partitions': 3,
    'transaction.state.log.num.partitions': 3,
  }
  const { t, port } = reader
  reader.cluster = await startEmbeddedCluster(t, { brokers: 4, port, topics, config })
}

export const SCENES = {
  "Kafka's scripts": installKafkaScripts,

  'a cluster': (reader) => startCluster(reader, {}),

  'a cluster with a topic of one replica': (reader) =>
    startCluster(reader, { orders: { replicationFactor: 1 } }),

  'the topic orders': (reader) => reader.run('klamm topics create orders'),

  async 'open transactions'({ t, cluster }) {
    const kafka = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING })
    for (const [transactionalId, partition] of [
      ['billing-1', 0],
      ['billing-2', 2],
    ]) {
      const producer = kafka.producer({
        transactionalId,
        transactionTimeout: 600_000,
        createPartitioner: Partitioners.DefaultPartitioner,
      })
      await producer.connect()
      t.teardown(() => producer.disconnect())
      const transaction = await producer.transaction()
      await transaction.send({ topic: 'orders', messages: [{ partition, value: 'open' }] })
    }
  },

  async 'broker 4 is drained and stopped'(reader) {
    await installKafkaScripts(reader)
    await reader.run('klamm cluster reassign --drain 4')
    await reader.cluster.broker(4).stop()
  },

  async 'ZooKeeper has lost its data'(reader) {
    const zookeeper = await startZooKeeper()
    reader.t.teardown(() => zookeeper.stop())
    reader.names.set('zk1.example:2181', zookeeper.connect).set('/var/lib/klamm', 'member')
    const connect = 'zookeeper.connect=zk1.example:2181/lost'
    await reader.run(`klamm start --port 0 --data-dir member --override ${connect}`)
    await reader.stop()
    copyFileSync(join(reader.cwd, 'member/metadata.snapshot'), join(reader.cwd, 'broker2.snapshot'))
  },
}
