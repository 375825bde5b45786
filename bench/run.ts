import { setTimeout as delay } from 'node:timers/promises'

import { type Broker, type Contender, CONTENDERS, startBroker } from './brokers.js'
import { type Figure, figureOf, trafficFigures } from './figures.js'
import type { Generator } from './generator.js'
import { measureEmbed } from './groups/embed.js'
import { measureSettle } from './groups/settle.js'
import { TRAFFIC_LOADS } from './loads.js'
import { describeMachine, type Machine } from './machine.js'
import type { Options } from './options.js'
import { formatNumber, showProgress } from './progress.js'
import { alternate } from './statistics.js'
import { Traffic, type TrafficResult } from './traffic.js'
import { residentMib } from './usage.js'

/** Lets what a broker still does after its first record come to rest. */
const IDLE_AFTER_MS = 2000

/** What `--json` writes. Lists with one entry for each broker follow the order of `brokers`. */
export interface Results {
  readonly formatVersion: 1
  readonly date: string
  readonly machine: Machine
  readonly options: Options
  readonly brokers: readonly Contender[]
  readonly figures: readonly Figure[]
  readonly traffic: readonly TrafficResult[]
}

export async function runBenchmark(
  options: Options,
  generator: Generator,
  signal?: AbortSignal,
): Promise<Results> {
  const date = new Date().toISOString()
  const machine = describeMachine()
  const settings = { klamm: options.klammSet, kafka: options.kafkaSet }
  const contenders = await Promise.all(
    options.brokers.map((name) => CONTENDERS[name](settings[name] ?? {})),
  )
  // First, while no other broker runs.
  const start = options.loads.includes('start')
    ? [await measureStart(contenders, generator, options.rounds)]
    : []
  const embed = options.loads.includes('embed') ? [await measureEmbed(options, signal)] : []
  const { traffic, memory } = await measureRunning(contenders, generator, options)
  const settle = options.loads.includes('settle')
    ? await measureSettle(generator, options, signal)
    : []
  const figures = [...traffic.flatMap(trafficFigures), ...start, ...memory, ...embed, ...settle]
  return { formatVersion: 1, date, machine, options, brokers: contenders, figures, traffic }
}

async function measureStart(contenders: Contender[], generator: Generator, rounds: number) {
  const samples = await alternate(contenders, rounds, async (contender, round) => {
    const { server, startMs } = await startBroker(contender, generator)
    await server.stop()
    const stage = `round ${round} of ${rounds}`
    showProgress(`start, ${contender.name}, ${stage}: ${formatNumber(startMs)} ms`)
    return startMs
  })
  return figureOf('start', 'ms to the first acknowledged record', 'lower', samples)
}

/** One process of each broker serves every traffic load, so that its peak memory covers them. */
async function measureRunning(contenders: Contender[], generator: Generator, options: Options) {
  const loads = TRAFFIC_LOADS.filter((load) => options.loads.includes(load.name))
  const wantsMemory = options.loads.includes('memory')
  const traffic: TrafficResult[] = []
  const memory: Figure[] = []
  if (loads.length === 0 && !wantsMemory) return { traffic, memory }

  const brokers: Broker[] = []
  const noteMemory = (name: string, field: 'VmRSS' | 'VmHWM') => {
    const samples = brokers.map(({ pid }) => [residentMib(pid, field)])
    memory.push(figureOf('memory', name, 'lower', samples))
  }
  try {
    for (const contender of contenders) {
      showProgress(`Starting ${contender.name}`)
      brokers.push(await startBroker(contender, generator))
    }
    if (wantsMemory) {
      await delay(IDLE_AFTER_MS)
      noteMemory('MiB resident when idle', 'VmRSS')
    }
    for (const load of loads) {
      traffic.push(await new Traffic(load, generator, options).measure(brokers))
    }
    if (wantsMemory && loads.length > 0) noteMemory('MiB resident at peak', 'VmHWM')
    return { traffic, memory }
  } catch (error) {
    // A broker's last words say more than the generator's lost connection.
    for (const { server } of brokers) server.assertRunning()
    throw error
  } finally {
    await Promise.all(brokers.map(({ server }) => server.stop()))
  }
}
