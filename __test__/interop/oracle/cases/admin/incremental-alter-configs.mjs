import { IncrementalAlterConfigsApi } from '#dist/protocol/generated/apis.js'

import { INVALID_REQUEST } from '../../differences.mjs'
import { alterWith, configs, KEYS, sharedCases } from './alter-cases.mjs'
import { NO_LOGGERS_OR_METRICS } from './differences.mjs'
import { BROKER, LOGGER, resource, showSettings, TOPIC } from './steps.mjs'

export const api = IncrementalAlterConfigsApi

const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3]
const THROTTLED_RATES = [
  'leader.replication.throttled.rate',
  'follower.replication.throttled.rate',
  'replica.alter.log.dirs.io.max.bytes.per.second',
]
const THROTTLED_REPLICAS = ['leader', 'follower'].map((r) => `${r}.replication.throttled.replicas`)
const alter = alterWith(api)

/** Makes one edit after another to a topic, and looks at it after each. */
const editing = (title, errors, edits) => ({
  title,
  errors,
  async run(broker, version) {
    const { name } = await broker.createTopic({ configs })
    for (const edit of edits) {
      await alter(broker, version, [resource(TOPIC, name, edit)])
      await showSettings(broker, TOPIC, name, KEYS)
    }
  },
})

export const cases = [
  ...sharedCases(api),
  {
    title: 'sets, checks and clears the throttles of a reassignment',
    versions: '1',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const { name } = await broker.createTopic()
      for (const [type, resourceName, keys, value] of [
        [BROKER, '1', THROTTLED_RATES, '1000000'],
        [BROKER, '', THROTTLED_RATES, '1000000'],
        [TOPIC, name, THROTTLED_REPLICAS, '0:1,0:2'],
      ]) {
        for (const operation of [SET, DELETE]) {
          const edits = keys.map((key) => [key, value, operation])
          await alter(broker, version, [resource(type, resourceName, ...edits)])
          await showSettings(broker, type, resourceName, keys)
        }
      }
      await alter(broker, version, [resource(BROKER, '1', [THROTTLED_RATES[0], '-1'])])
    },
  },
  editing(
    'deletes settings, set or not',
    [],
    [
      ['retention.ms', null, DELETE],
      ['segment.bytes', 'ignored', DELETE],
      ['max.message.bytes', null, DELETE],
      ['no.such.setting', null, DELETE],
    ],
  ),
  editing(
    'appends to a list and subtracts from it',
    [],
    [
      ['cleanup.policy', 'compact', APPEND],
      ['cleanup.policy', 'compact,delete', APPEND],
      ['cleanup.policy', 'delete,absent', SUBTRACT],
      ['cleanup.policy', 'compact', SUBTRACT],
      ['cleanup.policy', 'delete', APPEND],
      ['cleanup.policy', 'compact,compact', SET],
    ],
  ),
  editing(
    'refuses to append what a setting does not take',
    ['INVALID_CONFIG'],
    [
      ['retention.ms', '1', APPEND],
      ['no.such.setting', '1', SUBTRACT],
      ['cleanup.policy', 'sometimes', APPEND],
    ],
  ),
  {
    ...editing(
      'refuses an unknown operation',
      ['UNKNOWN_SERVER_ERROR'],
      [['retention.ms', '1', 9]],
    ),
    differences: [INVALID_REQUEST],
  },
  {
    title: "puts a broker's default for topics before the cluster's",
    async run(broker, version) {
      // The versions of a case run at once, so each has a setting of its own.
      const key = ['compression.lz4.level', 'compression.zstd.level'][version]
      const { name } = await broker.createTopic()
      for (const [brokerName, value, operation] of [
        ['', '4', SET],
        ['1', '5', SET],
        ['1', null, DELETE],
        ['', null, DELETE],
      ]) {
        await alter(broker, version, [resource(BROKER, brokerName, [key, value, operation])])
        await showSettings(broker, TOPIC, name, [key])
        await showSettings(broker, BROKER, '1', [key])
        await showSettings(broker, BROKER, '', [key])
      }
    },
  },
  {
    title: 'has no loggers to set',
    differences: [NO_LOGGERS_OR_METRICS],
    run: (broker, version) =>
      alter(broker, version, [resource(LOGGER, '1', ['root', 'ERROR'])], { validateOnly: true }),
  },
]
