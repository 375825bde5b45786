// Kafka's own ProducerPerformance and ConsumerPerformance, with their default settings.

import { runJava } from '#scripts/jvm/tools.js'

import type { Deployment, Layout } from './deployment.js'
import { headline, higher, lower, type Reading } from './figures.js'
import { showProgress } from './progress.js'
import type { Run } from './run.js'

/** The consumer's figure leaves out the wait for its group, so the default would only cost time. */
export const TOOLS_LAYOUT: Layout = {
  settings: () => ({ 'group.initial.rebalance.delay.ms': '0' }),
}

const PARTITIONS = 6
const RECORD_BYTES = 100
/** For each second of `--round-seconds`. */
const RECORDS_PER_SECOND = 500_000
/** Each round starts two JVMs. */
const MAX_ROUNDS = 3
/** The heap and collector of the tools' scripts, and decimal points in what they print. */
const JVM_FLAGS = ['-Xmx512M', '-XX:+UseG1GC', '-XX:MaxGCPauseMillis=20', '-Duser.language=en']

export async function measureTools(run: Run, deployments: readonly Deployment[]): Promise<void> {
  run.noteSettings('tools', TOOLS_LAYOUT)
  for (const compression of ['none', 'lz4']) {
    for (const deployment of deployments) {
      const endsAt = performance.now() + run.warmUpSeconds(deployment) * 1000
      deployment.isWarm = true
      do {
        showProgress(`tools, ${deployment.contender.name}, warm-up with compression ${compression}`)
        await runRound(run, deployment, compression)
      } while (performance.now() < endsAt)
    }
    const rounds = run.options.quick ? 1 : Math.min(run.options.rounds, MAX_ROUNDS)
    await run.compare('tools', deployments, rounds, (it) => runRound(run, it, compression))
  }
}

async function runRound(run: Run, deployment: Deployment, compression: string): Promise<Reading[]> {
  const records = Math.ceil(RECORDS_PER_SECOND * run.options.roundSeconds)
  const topic = await deployment.topics.create('tools', { partitions: PARTITIONS })
  const shared = ['--bootstrap-server', deployment.address, '--topic', topic.name]
  const measure = async (role: string, args: string[], parse: (stdout: string) => Outcome) => {
    const tool = `org.apache.kafka.tools.${role}Performance`
    const cpuBefore = deployment.cpuSeconds()
    const { stdout, stderr, code } = await runJava(
      tool,
      [...shared, '--num-records', `${records}`, ...args],
      { jvmFlags: JVM_FLAGS, signal: run.signal },
    )
    const cpuSeconds = deployment.cpuSecondsSince(cpuBefore)
    const outcome = parse(stdout)
    if (code !== 0 || outcome.records !== records || !Number.isFinite(outcome.rate)) {
      throw new Error(`${tool} did not move ${records} records\n${stdout}${stderr}`.trimEnd())
    }
    const label = `${role.toLowerCase()}, ${compression === 'none' ? 'plain' : compression}`
    const rate = headline(higher(`${label}, records/s`, outcome.rate))
    if (cpuSeconds === undefined) return [rate]
    return [rate, lower(`${label}, broker CPU, µs a record`, (cpuSeconds * 1e6) / records)]
  }
  const produced = await measure(
    'Producer',
    [
      '--record-size',
      `${RECORD_BYTES}`,
      '--throughput',
      '-1',
      '--command-property',
      `compression.type=${compression}`,
    ],
    parseProducer,
  )
  // A group that commits nothing leaves nothing behind.
  const consumed = await measure(
    'Consumer',
    ['--group', topic.name, '--command-property', 'enable.auto.commit=false'],
    parseConsumer,
  )
  await deployment.discard(topic)
  return [...produced, ...consumed]
}

interface Outcome {
  readonly records: number
  readonly rate: number
}

/** The last such line sums up those before. */
function parseProducer(stdout: string): Outcome {
  const totals = [...stdout.matchAll(/^(\d+) records sent, ([\d.]+) records\/sec/gm)].at(-1)
  return { records: Number(totals?.[1]), rate: Number(totals?.[2]) }
}

/** A line of names and a line of values, separated by commas. */
function parseConsumer(stdout: string): Outcome {
  const [names, values] = stdout
    .trimEnd()
    .split('\n')
    .slice(-2)
    .map((line) => line.split(', '))
  const column = (name: string) => Number(values?.[names?.indexOf(name) ?? -1])
  return { records: column('data.consumed.in.nMsg'), rate: column('fetch.nMsg.sec') }
}
