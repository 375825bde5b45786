import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { checkTopicOverrides, TopicConfig } from '#dist/config/topic-config.js'

const check = (overrides) => checkTopicOverrides(new Map(Object.entries(overrides)))

const entryOf = (config, name) => config.entries().find((entry) => entry.name === name)

test("a topic's setting wins over the broker's, and that over the default", (t) => {
  const broker = BrokerConfig.from({ 'message.max.bytes': '2000', 'log.roll.hours': '1' })
  const config = TopicConfig.resolve(broker, { 'max.message.bytes': '1000' })
  t.is(config.get('max.message.bytes'), 1000)
  t.is(config.get('segment.ms'), 3_600_000)
  t.deepEqual(config.get('cleanup.policy'), ['delete'])
  t.like(entryOf(config, 'max.message.bytes'), { value: '1000', source: 1 })
  t.like(entryOf(config, 'segment.ms'), { value: '3600000', source: 4 })
  t.like(entryOf(config, 'cleanup.policy'), { value: 'delete', source: 5 })
})

test("a topic's setting is its own even when it equals the default", (t) => {
  const config = TopicConfig.resolve(BrokerConfig.from({}), { 'cleanup.policy': 'delete' })
  t.like(entryOf(config, 'cleanup.policy'), { source: 1 })
})

test('64-bit values are shown exactly', (t) => {
  const overrides = { 'retention.ms': '9223372036854775807', 'segment.ms': '9007199254740993' }
  t.is(check(overrides), undefined)
  const config = TopicConfig.resolve(BrokerConfig.from({}), overrides)
  t.is(entryOf(config, 'retention.ms').value, '9223372036854775807')
  t.is(entryOf(config, 'segment.ms').value, '9007199254740993')
  t.is(entryOf(config, 'flush.messages').value, '9223372036854775807')
  t.is(config.get('flush.messages'), 2 ** 63)
})

test('what a topic reports can be given to a new topic', (t) => {
  const entries = TopicConfig.resolve(BrokerConfig.from({}), {}).entries()
  t.is(checkTopicOverrides(new Map(entries.map(({ name, value }) => [name, value]))), undefined)
})

test("Kafka's settings for compaction and throttling are accepted", (t) => {
  const overrides = {
    'cleanup.policy': 'compact, delete',
    'min.cleanable.dirty.ratio': '1.0E-2',
    'retention.bytes': '-1',
    'leader.replication.throttled.replicas': '0:1, 1:2',
    'follower.replication.throttled.replicas': '*',
  }
  t.is(check(overrides), undefined)
  t.is(check({ 'cleanup.policy': '' }), undefined)
})

test('a wrong setting is refused by name', (t) => {
  for (const [name, value] of [
    ['log.segment.bytes', '1048576'],
    ['constructor', '1'],
    ['segment.bytes', '1048575'],
    ['segment.bytes', null],
    ['segment.ms', '1.0'],
    ['compression.type', 'GZIP'],
    ['compression.gzip.level', '0'],
    ['cleanup.policy', 'compact,,delete'],
    ['cleanup.policy', `${'compact,'.repeat(5000)}delete`],
    ['min.cleanable.dirty.ratio', '1.1'],
    ['leader.replication.throttled.replicas', 'all'],
    ['remote.storage.enable', 'true'],
  ]) {
    t.true(check({ [name]: value })?.includes(name), name)
  }
  t.regex(check({ 'min.compaction.lag.ms': '2', 'max.compaction.lag.ms': '1' }), /not be above/)
})

test('no setting from a client can name code, a file or a URL to load', (t) => {
  for (const { name } of TopicConfig.resolve(BrokerConfig.from({}), {}).entries()) {
    for (const value of ['com.example.Loader', '/tmp/file', 'file:///tmp/file']) {
      t.regex(check({ [name]: value }), /^Invalid value/, name)
    }
  }
  t.regex(check({ 'sasl.jaas.config': 'x' }), /not a topic setting/)
})

test('the reason is short and printable, whatever the client sent', (t) => {
  const reason = check({ ['\x1b[2J\n'.repeat(5000)]: '1' })
  t.notRegex(reason, /\p{Cc}/u)
  t.true(reason.length < 1500)
})
