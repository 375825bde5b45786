import { hostname } from 'node:os'
import { join } from 'node:path'
import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { readPropertiesFile } from '#dist/config/properties-file.js'

const stock = readPropertiesFile(join(import.meta.dirname, 'kafka-one-node.properties'))

const stockWith = (changes) => BrokerConfig.from({ ...stock, ...changes })

test("Kafka's one-node file is accepted, without its controller listener", (t) => {
  const config = stockWith({})
  t.is(config.dataDir, '/tmp/kraft-combined-logs')
  t.deepEqual(config.listeners, [
    { name: 'PLAINTEXT', host: '', port: 9092, securityProtocol: 'PLAINTEXT' },
  ])
  t.deepEqual(config.advertise([{ name: 'PLAINTEXT', port: 9092 }]), [
    { listenerName: 'PLAINTEXT', host: 'localhost', port: 9092, securityProtocol: 'PLAINTEXT' },
  ])
  t.is(config.warnings.length, 2)
  t.regex(config.warnings[0], /PLAINTEXT .* no authentication/)
})

test('a quorum of this node alone is accepted', (t) => {
  for (const changes of [
    { 'controller.quorum.voters': '1@kafka:9093' },
    { 'controller.quorum.bootstrap.servers': `${hostname()}:9093` },
    {
      'controller.quorum.bootstrap.servers': 'kafka:9093',
      'advertised.listeners': 'PLAINTEXT://kafka:9092',
    },
  ]) {
    t.is(stockWith(changes).nodeId, 1)
  }
})

test('a file that names another controller is refused, with a pointer to zookeeper.connect', (t) => {
  for (const changes of [
    { 'controller.quorum.voters': '1@a:9093,2@b:9093' },
    { 'controller.quorum.voters': '2@localhost:9093' },
    { 'controller.quorum.bootstrap.servers': 'localhost:9093,localhost:9094' },
    { 'controller.quorum.bootstrap.servers': 'elsewhere.invalid:9093' },
    { 'process.roles': 'broker' },
  ]) {
    t.throws(() => stockWith(changes), { message: /another controller.*zookeeper\.connect/ })
  }
})

test('a controller without a broker is refused', (t) => {
  t.throws(() => stockWith({ 'process.roles': 'controller' }), { message: /without a broker/ })
})

test('the inter-broker listener must be advertised', (t) => {
  t.throws(() => stockWith({ 'inter.broker.listener.name': 'CONTROLLER' }), {
    message: /"CONTROLLER", which is not advertised/,
  })
})
