import type { Setting } from './setting.js'
import { long, LONG_MAX } from './value-types.js'

const rate = { type: long(0), default: String(LONG_MAX) }

/** As in Kafka, only a client can set these, and a broker describes them only while they are set. */
export const THROTTLE_SETTINGS: ReadonlyMap<string, Setting> = new Map(
  Object.entries({
    'leader.replication.throttled.rate': {
      ...rate,
      meaning:
        'Bytes a second that a broker sends to followers out of sync, for the replicas in ' +
        '`leader.replication.throttled.replicas`.',
    },
    'follower.replication.throttled.rate': {
      ...rate,
      meaning:
        'Bytes a second that a broker fetches while out of sync, for the replicas in ' +
        '`follower.replication.throttled.replicas`.',
    },
  }),
)
