import { resolve } from 'node:path'
import test from 'ava'
import fc from 'fast-check'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { ALL_BROKER_SETTINGS } from '#dist/config/broker-values.js'

const refuses = test.macro({
  exec(t, settings, message) {
    t.throws(() => BrokerConfig.from(settings), { name: 'StartError', message })
  },
  title: (title) => `refuses ${title}`,
})

test('with no settings it is node 1 on localhost:9092 with ./klamm-data, and warns of nothing', (t) => {
  const config = BrokerConfig.from({})
  t.is(config.nodeId, 1)
  t.is(config.dataDir, resolve('klamm-data'))
  t.deepEqual(config.listeners, [
    { name: 'PLAINTEXT', host: 'localhost', port: 9092, securityProtocol: 'PLAINTEXT' },
  ])
  t.deepEqual(config.warnings, [])
})

test("every default is a value of its setting's type", (t) => {
  const config = BrokerConfig.from({})
  for (const name of ALL_BROKER_SETTINGS.keys()) t.not(config.get(name), undefined, name)
})

test('values are trimmed and typed, and isSet tells them from defaults', (t) => {
  const config = BrokerConfig.from({
    'num.io.threads': ' +8 ',
    'auto.create.topics.enable': 'FALSE',
    'broker.rack': 'Zürich',
  })
  t.is(config.get('num.io.threads'), 8)
  t.is(config.get('auto.create.topics.enable'), false)
  t.is(config.get('broker.rack'), 'Zürich')
  t.true(config.isSet('num.io.threads'))
  t.false(config.isSet('num.network.threads'))
})

test('a synonym counts in its own unit, and yields to the names before it', (t) => {
  const retentionMs = (settings) => BrokerConfig.from(settings).get('log.retention.ms')
  t.is(retentionMs({ 'log.retention.hours': '2' }), 7_200_000)
  t.is(retentionMs({ 'log.retention.hours': '2', 'log.retention.minutes': '3' }), 180_000)
  t.is(retentionMs({ 'log.retention.minutes': '3', 'log.retention.ms': '4' }), 4)
  t.is(retentionMs({ 'log.retention.hours': '-1' }), -1)
  t.is(BrokerConfig.from({ 'broker.id': '0' }).nodeId, 0)
  t.is(BrokerConfig.from({ 'broker.id': '7', 'node.id': '7' }).nodeId, 7)
  t.is(BrokerConfig.from({ 'log.dir': '/a' }).dataDir, '/a')
  t.is(BrokerConfig.from({ 'log.dir': '/a', 'log.dirs': '/b' }).dataDir, '/b')
})

test('the dataDir shortcut wins over log.dirs, and may hold a comma', (t) => {
  t.is(BrokerConfig.from({ 'log.dirs': '/a,/b' }, { dataDir: '/c,d' }).dataDir, '/c,d')
})

test("the request queue's byte limit always has room for the largest request", (t) => {
  const limit = (settings) => BrokerConfig.from(settings).get('queued.max.request.bytes')
  t.is(limit({}), 268_435_456)
  t.is(limit({ 'socket.request.max.bytes': '500000000' }), 500_000_000)
  t.is(limit({ 'queued.max.request.bytes': '-1' }), -1)
  t.is(limit({ 'queued.max.request.bytes': '0' }), -1)
  t.throws(() => limit({ 'queued.max.request.bytes': '1000' }), { message: /no room for one/ })
})

test('a word for a number', refuses, { 'num.io.threads': 'many' }, /"many" for num\.io\.threads/)
test('a number out of range', refuses, { 'num.partitions': '0' }, /an integer from 1 to/)
test('an empty number', refuses, { 'num.partitions': '' }, /"" for num\.partitions/)
test('a number with a unit', refuses, { 'log.roll.ms': '10s' }, /log\.roll\.ms/)
test('a number beyond 64 bits', refuses, { 'log.roll.ms': '9223372036854775808' }, /64-bit/)
test('a bad synonym', refuses, { 'log.roll.ms': '1', 'log.roll.hours': '0' }, /log\.roll\.hours/)
test('two node ids', refuses, { 'node.id': '1', 'broker.id': '2' }, /node\.id and broker\.id/)
test('several data folders', refuses, { 'log.dirs': '/a,/b' }, /names 2 folders/)
test('no data folder', refuses, { 'log.dirs': '' }, /names 0 folders/)
test('a quoted data folder', refuses, { 'log.dirs': '"/a"' }, /without quotes/)
test('an authorizer', refuses, { 'authorizer.class.name': 'x.Y' }, /loads no Java class/)
test('a topic policy', refuses, { 'create.topic.policy.class.name': 'x.Y' }, /a policy class/)
test('a config policy', refuses, { 'alter.config.policy.class.name': 'x.Y' }, /a policy class/)
test('remote storage', refuses, { 'remote.log.storage.system.enable': 'true' }, /remote storage/)
test('TLS to ZooKeeper', refuses, { 'zookeeper.ssl.client.enable': 'true' }, /TLS to ZooKeeper/)
test('rare heartbeats', refuses, { 'broker.heartbeat.interval.ms': '6000' }, /broker\.session/)
test('a fetch that outwaits the lag time', refuses, { 'replica.lag.time.max.ms': '499' }, /wait/)

test(
  'session bounds that cross',
  refuses,
  { 'group.min.session.timeout.ms': '1800001' },
  /is above/,
)
test('a late heartbeat', refuses, { 'group.consumer.heartbeat.interval.ms': '45000' }, /not below/)
test('no assignor', refuses, { 'group.consumer.assignors': '' }, /assignors is empty/)
test('an assignor class', refuses, { 'group.consumer.assignors': 'x.Y' }, /uniform, range/)

test('a protection that is switched off stops nothing', (t) => {
  const config = BrokerConfig.from({
    'authorizer.class.name': '',
    'security.inter.broker.protocol': 'PLAINTEXT',
    'remote.log.storage.system.enable': 'False',
  })
  t.deepEqual(config.warnings, [])
})

test('each setting without effect is named in one warning, and its value in none', (t) => {
  const names = [
    'log.segment.delete.delay.ms',
    'log.cleaner.io.buffer.size',
    'sasl.mechanism.controller.protocol',
    'no.such',
  ]
  const { warnings } = BrokerConfig.from(Object.fromEntries(names.map((name) => [name, '4711'])))
  for (const name of names) t.is(warnings.filter((text) => text.includes(name)).length, 1, name)
  t.notRegex(warnings.join(), /4711/)
})

test('a likely mistake is answered with the name that was meant', (t) => {
  const warningOf = (name) => BrokerConfig.from({ [name]: '1' }).warnings.join()
  t.regex(warningOf('num.io.thread'), /Did you mean num\.io\.threads\?/)
  t.regex(warningOf('KAFKA_NUM_PARTITIONS'), /Did you mean num\.partitions\?/)
  t.regex(warningOf('flush.messages'), /Did you mean log\.flush\.interval\.messages\?/)
})

test('any settings give a config or a StartError, always in printable single lines', (t) => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.bigInt().map(String))
  const name = fc.oneof(fc.constantFrom(...ALL_BROKER_SETTINGS.keys(), '__proto__'), text)
  const linesFor = (settings) => {
    try {
      return BrokerConfig.from(settings).warnings
    } catch (error) {
      if (error.name !== 'StartError') throw error
      return [error.message]
    }
  }
  const property = fc.property(fc.dictionary(name, text, { maxKeys: 3 }), (settings) => {
    return linesFor(settings).every((line) => !/\p{Cc}/u.test(line))
  })
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1000 }))
})

test('the default heartbeat interval follows a short session timeout', (t) => {
  const config = BrokerConfig.from({ 'broker.session.timeout.ms': '400' })
  t.is(config.get('broker.heartbeat.interval.ms'), 100)
})

test('a loopback address for other brokers gets a warning if ZooKeeper is elsewhere', (t) => {
  const warningsWith = (servers) => BrokerConfig.from({ 'zookeeper.connect': servers }).warnings
  t.deepEqual(warningsWith('localhost:2181,127.0.0.1/klamm'), [])
  t.regex(warningsWith('zk1.example:2181/klamm')[0], /PLAINTEXT advertises localhost/)
})

test("the address settings of Kafka's early years point to their successors", (t) => {
  const { warnings } = BrokerConfig.from({ port: '9093', 'advertised.host.name': 'broker1' })
  t.deepEqual(warnings, [
    '"port" is not a broker setting and is ignored. Did you mean listeners?',
    '"advertised.host.name" is not a broker setting and is ignored. Did you mean advertised.listeners?',
  ])
})
