import { join } from 'node:path'
import test from 'ava'
import { BROKER_SETTINGS } from '#dist/config/broker-settings.js'
import { KAFKA_ONLY_SETTINGS } from '#dist/config/kafka-only-settings.js'
import { TOPIC_SETTINGS } from '#dist/config/topic-settings.js'
import { isKnownSetting, warnOfUnusedSettings } from '#dist/config/unused-settings.js'
import { runJava } from '#scripts/jvm/tools.js'

const LIMITS = [
  -(2n ** 63n),
  -131072n,
  -2n,
  1n,
  4n,
  9n,
  17n,
  22n,
  2n ** 20n,
  2147483639n,
  2n ** 31n,
  2n ** 63n,
]

/** Both sides of every limit, and words of every kind. */
const PROBES = [
  ...LIMITS.flatMap((limit) => [limit - 1n, limit, limit + 1n].map(String)),
  ...'| 5 |+5|007|0.5|1.0|1e-2|1,000|5s|true|FALSE|yes|*|0:1, 1:2'.split('|'),
  ...'compact|compact, delete|compact,,delete|Compact|CreateTime|LogAppendTime'.split('|'),
  ...'producer|uncompressed|none|gzip|GZIP|snappy|lz4|zstd'.split('|'),
]

const { stdout, stderr, code } = await runJava(
  join(import.meta.dirname, 'DescribeSettings.java'),
  PROBES,
)
if (code !== 0) throw new Error(stderr)
const kafka = JSON.parse(stdout)

const mapValues = (table, change) => {
  return Object.fromEntries(Object.entries(table).map(([name, row]) => [name, change(row, name)]))
}

test("topic settings have Kafka's names, types, defaults and ranges", (t) => {
  const ours = mapValues(TOPIC_SETTINGS, (setting) => ({
    default: setting.default,
    kind: setting.type.kind,
    accepted: PROBES.filter((probe) => setting.type.parse(probe.trim()) !== undefined),
  }))
  t.deepEqual(ours, kafka.topic)
})

test("topic settings take their defaults from Kafka's broker settings, in its order", (t) => {
  for (const [name, { brokerName, synonyms = [] }] of Object.entries(TOPIC_SETTINGS)) {
    const names = brokerName && [brokerName, ...synonyms.map((synonym) => synonym.name)]
    t.deepEqual(names, kafka.synonyms[name], name)
  }
})

test("a broker setting has Kafka's type, and its default or says what that is", (t) => {
  const sorted = (list) => list.split(',').toSorted()
  for (const [name, setting] of Object.entries(BROKER_SETTINGS)) {
    // Kafka 4 has dropped ZooKeeper and its settings.
    if (/^(klamm|zookeeper)\./.test(name)) continue
    // The authorizer reads these itself, so Kafka's table lacks them.
    if (['super.users', 'allow.everyone.if.no.acl.found'].includes(name)) continue
    t.is(setting.type.kind, kafka.broker[name].kind, name)
    // Kafka keeps the default of log.dirs under its synonym.
    const expected = kafka.broker[name === 'log.dirs' ? 'log.dir' : name].default
    t.deepEqual(sorted(setting.kafkaDefault ?? setting.default), sorted(expected), name)
  }
})

test("none of Kafka's broker settings is taken for a misspelling", (t) => {
  t.notRegex(warnOfUnusedSettings(mapValues(kafka.broker, () => '')).join('\n'), /Did you mean/)
})

test("the list of Kafka's other broker settings is complete", (t) => {
  const others = Object.keys(kafka.broker).filter((name) => !isKnownSetting(name))
  t.deepEqual(
    KAFKA_ONLY_SETTINGS.filter((name) => !isKnownSetting(name)),
    others.toSorted(),
  )
})
