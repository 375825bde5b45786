import {
  type Broker,
  CONTENDERS,
  type ContenderName,
  type Settings,
  startBroker,
} from '../brokers.js'
import { type Figure, figureOf } from '../figures.js'
import type { Generator } from '../generator.js'
import type { Options } from '../options.js'
import { formatNumber, showProgress } from '../progress.js'
import { alternate, mean } from '../statistics.js'
import { CLASSIC } from './classic-member.js'
import { CONSUMER } from './consumer-member.js'
import { HEARTBEAT_INTERVAL_MS, type Protocol } from './member.js'
import { GROUP_SHAPE, settleGroup, type Settling } from './settle-group.js'

const PROTOCOLS = [CLASSIC, CONSUMER]
/** Chance decides whether a group needs one heartbeat more, so one group alone says little. */
const GROUPS_PER_ROUND = 3

const SHARED_SETTINGS = {
  'group.initial.rebalance.delay.ms': '0',
  'group.consumer.heartbeat.interval.ms': `${HEARTBEAT_INTERVAL_MS}`,
}

const SETTINGS: Readonly<Record<ContenderName, Settings>> = {
  klamm: SHARED_SETTINGS,
  kafka: {
    ...SHARED_SETTINGS,
    'group.consumer.min.heartbeat.interval.ms': `${HEARTBEAT_INTERVAL_MS}`,
    // By default Kafka assigns at most once a second, and the figure would be that second.
    'group.consumer.assignment.interval.ms': '0',
  },
}

export function settleSettings(name: ContenderName, options: Options): Settings {
  return { ...SETTINGS[name], ...options[`${name}Set`] }
}

/** On brokers of its own, so that its settings and its partitions touch no other load. */
export async function measureSettle(
  generator: Generator,
  options: Options,
  signal?: AbortSignal,
): Promise<Figure[]> {
  const brokers: Broker[] = []
  try {
    for (const name of options.brokers) {
      const contender = await CONTENDERS[name](settleSettings(name, options))
      const broker = await startBroker(contender, generator)
      brokers.push(broker)
      await generator.createTopic(broker.address, GROUP_SHAPE.topic, GROUP_SHAPE.partitions)
      await warmUp(broker, options.warmUpSeconds ?? contender.minWarmUpSeconds, signal)
    }
    const figures: Figure[] = []
    for (const protocol of PROTOCOLS) {
      const rounds = await alternate(brokers, options.rounds, (broker, round) => {
        signal?.throwIfAborted()
        return runRound(broker, protocol, `round ${round} of ${options.rounds}`)
      })
      const figure = (name: string, field: keyof Settling) =>
        figureOf(
          'settle',
          `${protocol.name}, ${name}`,
          'lower',
          rounds.map((series) => series.map((round) => round[field])),
        )
      figures.push(figure('ms', 'ms'), figure('broker CPU, ms', 'brokerCpuMs'))
    }
    return figures
  } catch (error) {
    for (const { server } of brokers) server.assertRunning()
    throw error
  } finally {
    await Promise.all(brokers.map(({ server }) => server.stop()))
  }
}

/** Both protocols at once: a group mostly waits for heartbeats, which teaches a compiler nothing. */
async function warmUp(broker: Broker, seconds: number, signal?: AbortSignal): Promise<void> {
  const endsAt = performance.now() + seconds * 1000
  const keepSettling = async (protocol: Protocol) => {
    let groups = 0
    for (; performance.now() < endsAt; groups++) {
      signal?.throwIfAborted()
      await settleGroup(broker, protocol)
    }
    showProgress(`settle, ${protocol.name}, ${broker.contender.name}, warm-up: ${groups} groups`)
  }
  await Promise.all(PROTOCOLS.map(keepSettling))
}

async function runRound(broker: Broker, protocol: Protocol, stage: string): Promise<Settling> {
  const groups: Settling[] = []
  while (groups.length < GROUPS_PER_ROUND) groups.push(await settleGroup(broker, protocol))
  const brokerCpuMs = mean(groups.map((group) => group.brokerCpuMs))
  const times = groups.map(({ ms }) => ms)
  showProgress(
    `settle, ${protocol.name}, ${broker.contender.name}, ${stage}: ` +
      `${times.map(formatNumber).join(', ')} ms, CPU ${formatNumber(brokerCpuMs)} ms`,
  )
  return { ms: mean(times), brokerCpuMs }
}
