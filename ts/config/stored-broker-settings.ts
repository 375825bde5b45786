import type { Setting } from './setting.js'
import { int, long, LONG_MAX, ratio } from './value-types.js'

const NO_SUCH_POOL = 'Klamm has no such pool of threads.'
const NO_KERBEROS = 'There is no Kerberos.'

/**
 * Kafka's running brokers take these, and tools set them beside settings that matter. Each tunes a
 * part that Klamm does not have, so nobody can rely on it for a limit or a protection.
 */
export const STORED_BROKER_SETTINGS: ReadonlyMap<string, Setting> = new Map(
  Object.entries({
    'background.threads': { type: int(1), default: '10', meaning: NO_SUCH_POOL },
    'num.recovery.threads.per.data.dir': { type: int(1), default: '2', meaning: NO_SUCH_POOL },
    'num.replica.fetchers': { type: int(1), default: '1', meaning: NO_SUCH_POOL },
    'replica.alter.log.dirs.io.max.bytes.per.second': {
      type: long(0),
      default: String(LONG_MAX),
      meaning: 'A broker has one data folder.',
    },
    'sasl.kerberos.min.time.before.relogin': {
      type: long(),
      default: '60000',
      meaning: NO_KERBEROS,
    },
    'sasl.kerberos.ticket.renew.jitter': { type: ratio, default: '0.05', meaning: NO_KERBEROS },
    'sasl.kerberos.ticket.renew.window.factor': {
      type: ratio,
      default: '0.8',
      meaning: NO_KERBEROS,
    },
  }),
)
