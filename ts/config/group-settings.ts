import type { Setting } from './setting.js'
import { inAnyCase, int, INT_MAX, listOfChoices, long, oneOf } from './value-types.js'

const GROUP_SIZE = { type: int(1), default: '10000', kafkaDefault: String(INT_MAX) } as const

export const GROUP_SETTINGS = {
  'group.initial.rebalance.delay.ms': {
    type: int(0),
    default: '3000',
    meaning:
      'How long an empty classic group waits for more members before its first rebalance. ' +
      'In the development profile the default is 0.',
  },
  'group.min.session.timeout.ms': {
    type: int(0),
    default: '6000',
    meaning: 'The shortest session timeout that a member of a classic group may ask for.',
  },
  'group.max.session.timeout.ms': {
    type: int(0),
    default: '1800000',
    meaning: 'The longest session timeout that a member of a classic group may ask for.',
  },
  'group.max.size': { ...GROUP_SIZE, meaning: 'Members of one classic group.' },
  'group.consumer.session.timeout.ms': {
    type: int(1),
    default: '45000',
    meaning: 'A member on the consumer protocol is removed after this long without a heartbeat.',
  },
  'group.consumer.heartbeat.interval.ms': {
    type: int(1),
    default: '5000',
    meaning:
      'How often such a member is told to send one. It must be below the session timeout. ' +
      'In the development profile the default is 250.',
  },
  'group.consumer.min.session.timeout.ms': {
    type: int(1),
    default: '45000',
    meaning: 'The lowest `consumer.session.timeout.ms` that a client may set for one group.',
  },
  'group.consumer.max.session.timeout.ms': {
    type: int(1),
    default: '60000',
    meaning: 'The highest `consumer.session.timeout.ms` that a client may set for one group.',
  },
  'group.consumer.min.heartbeat.interval.ms': {
    type: int(1),
    default: '5000',
    meaning: 'The lowest `consumer.heartbeat.interval.ms` that a client may set for one group.',
  },
  'group.consumer.max.heartbeat.interval.ms': {
    type: int(1),
    default: '15000',
    meaning: 'The highest `consumer.heartbeat.interval.ms` that a client may set for one group.',
  },
  'group.consumer.max.size': {
    ...GROUP_SIZE,
    meaning: 'Members of one group on the consumer protocol.',
  },
  'group.consumer.assignors': {
    type: listOfChoices('uniform', 'range'),
    default: 'uniform,range',
    meaning: 'The assignors that members may ask for. The first serves a group that asks for none.',
  },
  'group.consumer.migration.policy': {
    type: inAnyCase(oneOf('bidirectional', 'upgrade', 'downgrade', 'disabled')),
    default: 'bidirectional',
    meaning: 'Whether a live group may move to the consumer protocol (`upgrade`) or back.',
  },
  'offset.metadata.max.bytes': {
    type: int(0),
    default: '4096',
    meaning: 'The longest text that a consumer may commit beside an offset.',
  },
  'offsets.retention.minutes': {
    type: int(1),
    default: '10080',
    meaning: 'How long committed offsets are kept once no member uses them.',
  },
  'offsets.retention.check.interval.ms': {
    type: long(1),
    default: '600000',
    meaning: 'How often the broker looks for expired offsets.',
  },
} as const satisfies Record<string, Setting>
