import { readFileSync } from 'node:fs'
import { join } from 'node:path'

import { KAFKA_VERSION } from '#scripts/jvm/jars.js'
import { findJava } from '#scripts/jvm/java.js'
import { KAFKA_JVM_FLAGS } from '#scripts/jvm/kafka.js'

import { ROOT } from './generator.js'

export type Settings = Readonly<Record<string, string>>

export const BROKER_NAMES = ['klamm', 'kafka'] as const

/** One column of the results. */
export interface Contender {
  /** A broker that the benchmark starts, or one that already runs at `name`. */
  readonly kind: (typeof BROKER_NAMES)[number] | 'address'
  readonly name: string
  /** Its version and runtime. */
  readonly description: string
  /** Whatever differs from its defaults, apart from addresses and folders. */
  readonly settings: Settings
  /** The least that a process's first load warms it, and each later one. */
  readonly warmUpSeconds: { readonly first: number; readonly later: number }
}

const KAFKA_BEST_SETTINGS = {
  // The default pins the buffer at 100 KiB, where -1 lets the kernel grow it for bulk writes.
  'socket.receive.buffer.bytes': '-1',
  // By default, a write that meets its producer's last commit waits 20 ms for its next try.
  'add.partitions.to.txn.retry.backoff.ms': '1',
}
/** The JVM's rate rests on plateaus while its optimising compiler works through a backlog. */
const JVM_WARM_UP_SECONDS = { first: 30, later: 9 }

/** `broker` is `klamm`, `kafka` or `host:port`. */
export async function contenderOf(
  broker: string,
  { klammSet, kafkaSet }: { readonly klammSet?: Settings; readonly kafkaSet?: Settings },
): Promise<Contender> {
  if (broker === 'klamm') {
    const manifest = readFileSync(join(ROOT, 'package.json'), 'utf8')
    const { version } = JSON.parse(manifest) as { version: string }
    return {
      kind: 'klamm',
      name: 'Klamm',
      description: `${version} on Node ${process.versions.node}`,
      settings: klammSet ?? {},
      warmUpSeconds: { first: 9, later: 3 },
    }
  }
  if (broker === 'kafka') {
    const { runtime } = await findJava()
    return {
      kind: 'kafka',
      name: 'Kafka',
      description: `${KAFKA_VERSION} on ${runtime}, with \`${KAFKA_JVM_FLAGS.join(' ')}\``,
      settings: { ...KAFKA_BEST_SETTINGS, ...kafkaSet },
      warmUpSeconds: JVM_WARM_UP_SECONDS,
    }
  }
  return {
    kind: 'address',
    name: broker,
    description: 'was already running',
    settings: {},
    warmUpSeconds: JVM_WARM_UP_SECONDS,
  }
}

export function listSettings(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `\`${key}=${value}\``)
    .join(', ')
}
