// The cases that AlterConfigs and IncrementalAlterConfigs have in common.

import { ILLEGAL_NAMES } from '../../requests.mjs'
import {
  FEWER_DYNAMIC_SETTINGS,
  FEWER_GROUP_SETTINGS,
  NO_LOGGERS_OR_METRICS,
} from './differences.mjs'
import {
  askUnordered,
  BROKER,
  CLIENT_METRICS,
  GROUP,
  resource,
  showSettings,
  TOPIC,
} from './steps.mjs'

export const KEYS = ['cleanup.policy', 'retention.ms', 'segment.bytes', 'max.message.bytes']
export const configs = { 'retention.ms': '5000000', 'segment.bytes': '2097152' }

const [SESSION, HEARTBEAT] = ['consumer.session.timeout.ms', 'consumer.heartbeat.interval.ms']

export function alterWith(api) {
  return (broker, version, resources, fields) =>
    askUnordered(broker, api, version, { resources, ...fields }, 'responses')
}

export function sharedCases(api) {
  const alter = alterWith(api)
  const validateEach = async (broker, version, resources) => {
    for (const one of resources) await alter(broker, version, [one], { validateOnly: true })
  }
  return [
    {
      title: 'sets the settings of a topic',
      async run(broker, version) {
        const { name } = await broker.createTopic({ configs })
        const edits = [
          ['retention.ms', ' 7000000 '],
          ['max.message.bytes', '1048588'],
        ]
        await alter(broker, version, [resource(TOPIC, name, ...edits)])
        await showSettings(broker, TOPIC, name, KEYS)
      },
    },
    {
      title: 'changes nothing for a refused resource, or when asked only to validate',
      errors: ['INVALID_CONFIG', 'INVALID_REQUEST'],
      async run(broker, version) {
        const { name } = await broker.createTopic({ configs })
        const good = ['retention.ms', '1']
        for (const bad of [
          [['segment.bytes', '1']],
          [['cleanup.policy', 'sometimes']],
          [['no.such.setting', '1']],
          [['log.retention.bytes', '1']],
          [['remote.storage.enable', 'true']],
          [
            ['min.compaction.lag.ms', '10'],
            ['max.compaction.lag.ms', '5'],
          ],
          [['segment.bytes', null]],
          [good],
        ]) {
          await alter(broker, version, [resource(TOPIC, name, good, ...bad)])
        }
        await alter(broker, version, [resource(TOPIC, name, good)], { validateOnly: true })
        await showSettings(broker, TOPIC, name, KEYS)
      },
    },
    {
      title: 'refuses a resource that comes twice',
      errors: ['INVALID_REQUEST'],
      unansweredByKafka: api.name === 'AlterConfigs',
      async run(broker, version) {
        const { name } = await broker.createTopic({ configs })
        await alter(broker, version, [
          resource(TOPIC, name, ['retention.ms', '1']),
          resource(TOPIC, name),
        ])
        await showSettings(broker, TOPIC, name, KEYS)
      },
    },
    {
      title: 'refuses resources that do not exist, and serves the others',
      errors: [
        'INVALID_CONFIG',
        'INVALID_REQUEST',
        'INVALID_TOPIC_EXCEPTION',
        'UNKNOWN_TOPIC_OR_PARTITION',
      ],
      async run(broker, version) {
        const { name } = await broker.createTopic()
        const names = [name, broker.name('missing'), ...ILLEGAL_NAMES]
        await alter(broker, version, [
          ...names.map((each) => resource(TOPIC, each, ['retention.ms', '7000000'])),
          resource(TOPIC, broker.name('missing-too'), ['retention.ms', 'soon']),
          resource(BROKER, '2'),
          resource(BROKER, 'one'),
          resource(3, 'unknown-type'),
        ])
        await showSettings(broker, TOPIC, name, KEYS)
      },
    },
    {
      title: 'refuses bad values and fixed settings for a broker',
      errors: ['INVALID_REQUEST'],
      run: (broker, version) =>
        validateEach(
          broker,
          version,
          [
            ['log.retention.ms', 'soon'],
            ['log.segment.bytes', '1'],
            ['log.retention.hours', '1'],
            ['log.dirs', '/elsewhere'],
            ['authorizer.class.name', 'x.Y'],
          ].flatMap((edit) => [resource(BROKER, '1', edit), resource(BROKER, '', edit)]),
        ),
    },
    {
      title: 'takes only the defaults for topics for a broker',
      differences: [FEWER_DYNAMIC_SETTINGS],
      run: (broker, version) =>
        validateEach(broker, version, [
          resource(BROKER, '1', ['num.io.threads', '8']),
          resource(BROKER, '1', ['no.such.setting', '1']),
        ]),
    },
    {
      title: 'takes settings that only tune what Klamm lacks',
      run: (broker, version) =>
        validateEach(broker, version, [
          resource(BROKER, '1', ['background.threads', '9']),
          resource(BROKER, '1', ['sasl.kerberos.min.time.before.relogin', '58000']),
        ]),
    },
    {
      title: "sets a group's timeouts, within the broker's bounds",
      errors: ['INVALID_CONFIG', 'INVALID_REQUEST'],
      async run(broker, version) {
        const group = broker.name('group')
        await alter(broker, version, [resource(GROUP, group, [SESSION, '50000'])])
        for (const bad of [
          [SESSION, '44999'],
          [SESSION, '60001'],
          [HEARTBEAT, '4999'],
          [HEARTBEAT, '15001'],
          ['no.such.setting', '1'],
        ]) {
          await alter(broker, version, [resource(GROUP, group, bad)])
        }
        await alter(broker, version, [resource(GROUP, '', [SESSION, '50000'])])
        await showSettings(broker, GROUP, group, [SESSION, HEARTBEAT])
        await alter(broker, version, [resource(GROUP, group, [HEARTBEAT, '15000'])])
        await showSettings(broker, GROUP, group, [SESSION, HEARTBEAT])
      },
    },
    {
      title: 'takes no other settings for a group',
      differences: [FEWER_GROUP_SETTINGS],
      run: (broker, version) =>
        validateEach(broker, version, [
          resource(GROUP, broker.name('group'), ['share.session.timeout.ms', '50000']),
        ]),
    },
    {
      title: 'has no settings for client metrics',
      differences: [NO_LOGGERS_OR_METRICS],
      run: (broker, version) =>
        validateEach(broker, version, [
          resource(CLIENT_METRICS, broker.name('metrics'), ['interval.ms', '1000']),
        ]),
    },
  ]
}
