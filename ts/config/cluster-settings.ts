import type { Setting } from './setting.js'
import { boolean, int, long, optionalText } from './value-types.js'

export const CLUSTER_SETTINGS = {
  'zookeeper.connect': {
    type: optionalText,
    default: '',
    meaning:
      "The ensemble that holds the cluster's metadata, as `host:port,host:port/chroot`. " +
      'Unset, the node runs alone.',
  },
  'zookeeper.session.timeout.ms': {
    type: int(1),
    default: '6000',
    kafkaDefault: '18000',
    meaning: 'ZooKeeper drops a broker that has been silent for this long.',
  },
  'zookeeper.connection.timeout.ms': {
    type: int(1),
    default: '18000',
    meaning: 'How long a start waits for ZooKeeper before it fails.',
  },
  'inter.broker.listener.name': {
    type: optionalText,
    default: '',
    meaning:
      'The advertised listener for replication and the controller, the same on every broker. ' +
      'Unset, it is `PLAINTEXT`, or the first listener if none has that name.',
  },
  'broker.session.timeout.ms': {
    type: int(2),
    default: '6000',
    kafkaDefault: '9000',
    meaning: 'The controller fences a broker that has sent no heartbeat for this long.',
  },
  'broker.heartbeat.interval.ms': {
    type: int(1),
    default: '500',
    kafkaDefault: '2000',
    meaning:
      'How often a broker sends one. It must be below the session timeout, and the default is at ' +
      'most a quarter of that.',
  },
  'controlled.shutdown.enable': {
    type: boolean,
    default: 'true',
    meaning: 'Whether a broker hands its partitions to other leaders before it stops.',
  },
  'auto.leader.rebalance.enable': {
    type: boolean,
    default: 'true',
    meaning: 'Whether the controller returns partitions to their preferred leaders.',
  },
  'leader.imbalance.check.interval.seconds': {
    type: long(1),
    default: '300',
    meaning: 'How often it does so.',
  },
} as const satisfies Record<string, Setting>

export const REPLICATION_SETTINGS = {
  'replica.lag.time.max.ms': {
    type: long(1),
    default: '30000',
    meaning: 'A follower that has not caught up for this long leaves the ISR.',
  },
  'replica.fetch.wait.max.ms': {
    type: int(0),
    default: '500',
    meaning: "How long a follower's Fetch waits for records. It cannot exceed the lag time.",
  },
  'replica.fetch.max.bytes': {
    type: int(0),
    default: '1048576',
    meaning: "Bytes of one partition in a follower's Fetch. A larger first batch comes whole.",
  },
  'replica.fetch.response.max.bytes': {
    type: int(0),
    default: '10485760',
    meaning: "Bytes of all partitions in a follower's Fetch.",
  },
  'replica.fetch.backoff.ms': {
    type: int(0),
    default: '1000',
    meaning: 'The longest that a follower rests after a failed Fetch.',
  },
  'replica.socket.timeout.ms': {
    type: int(1),
    default: '30000',
    meaning:
      'A follower dials anew when a Fetch goes unanswered for this long. It cannot be below ' +
      '`replica.fetch.wait.max.ms`.',
  },
} as const satisfies Record<string, Setting>
