import { DescribeConfigsApi } from '#dist/protocol/generated/apis.js'
import { TOPIC_SETTINGS_BY_BROKER_NAME } from '#dist/config/topic-settings.js'

import { ILLEGAL_NAMES } from '../../requests.mjs'
import { FEWER_GROUP_SETTINGS, NO_CLUSTER_MIN_ISR, NO_LOGGERS_OR_METRICS } from './differences.mjs'
import { askUnordered, BROKER, CLIENT_METRICS, GROUP, LOGGER, TOPIC } from './steps.mjs'

export const api = DescribeConfigsApi

/** A resource is `[type, name, keys]`. */
function describe(broker, version, asked, includeSynonyms = true) {
  const resources = asked.map(([resourceType, resourceName, configurationKeys = null]) => ({
    resourceType,
    resourceName,
    configurationKeys,
  }))
  return askUnordered(broker, api, version, { resources, includeSynonyms }, 'results')
}

const TOPIC_DEFAULTS = [...TOPIC_SETTINGS_BY_BROKER_NAME].flatMap(([name, { synonyms = [] }]) => [
  name,
  ...synonyms.map((synonym) => synonym.name),
])

export const cases = [
  {
    title: 'gives every setting of a topic for no keys, with its source, type and synonyms',
    differences: [NO_CLUSTER_MIN_ISR],
    async run(broker, version) {
      const configs = {
        'cleanup.policy': 'compact, delete',
        'segment.bytes': ' +02097152 ',
        'segment.ms': '604800000',
        'min.cleanable.dirty.ratio': '1',
        preallocate: 'FALSE',
      }
      const { name } = await broker.createTopic({ configs })
      await describe(broker, version, [[TOPIC, name]])
      await describe(broker, version, [[TOPIC, name, []]], false)
    },
  },
  {
    title: 'gives only the keys that are asked for and exist',
    async run(broker, version) {
      const { name } = await broker.createTopic()
      const keys = ['retention.ms', 'no.such.setting', 'retention.ms', 'cleanup.policy']
      await describe(broker, version, [[TOPIC, name, keys]])
    },
  },
  {
    title: "gives a broker's defaults for topics under all of their names",
    differences: [NO_CLUSTER_MIN_ISR],
    run: (broker, version) =>
      describe(broker, version, [
        [BROKER, '1', TOPIC_DEFAULTS],
        [BROKER, ''],
      ]),
  },
  {
    title: "gives a broker's fixed settings",
    run: (broker, version) =>
      describe(broker, version, [
        [
          BROKER,
          '1',
          [
            'auto.create.topics.enable',
            'broker.rack',
            'default.replication.factor',
            'delete.topic.enable',
            'group.initial.rebalance.delay.ms',
            'num.partitions',
            'offsets.retention.check.interval.ms',
            'offsets.topic.num.partitions',
          ],
        ],
      ]),
  },
  {
    title: 'refuses resources that do not exist',
    errors: ['INVALID_REQUEST', 'INVALID_TOPIC_EXCEPTION', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      await describe(broker, version, [
        ...[broker.name('missing'), ...ILLEGAL_NAMES].map((name) => [TOPIC, name]),
        ...['2', 'one'].flatMap((name) => [
          [BROKER, name],
          [LOGGER, name],
        ]),
        ...[LOGGER, CLIENT_METRICS, GROUP].map((type) => [type, '']),
      ])
      await describe(broker, version, [
        [BROKER, '1'],
        [3, 'unknown-type'],
      ])
    },
  },
  {
    title: "gives the broker's defaults for a group that does not exist",
    differences: [FEWER_GROUP_SETTINGS],
    run: (broker, version) => describe(broker, version, [[GROUP, 'any']]),
  },
  {
    title: 'has no settings for loggers or client metrics',
    differences: [NO_LOGGERS_OR_METRICS],
    run: (broker, version) =>
      describe(broker, version, [
        [LOGGER, '1', ['root']],
        [CLIENT_METRICS, 'any'],
      ]),
  },
]
