import { setTimeout } from 'node:timers/promises'
import type { ClusterClient } from '../../client/cluster-client.js'
import { checkHealth, type Health } from '../../client/cluster/health.js'
import type { PartitionState } from '../../client/cluster/partitions.js'
import { isPassing } from '../../client/errors.js'
import { byTopic } from '../../client/topic-partition.js'
import { quoted } from '../../logging/printable.js'
import { runsOf } from '../cells.js'
import { withClient, type ClientFlags } from '../client-command.js'
import { ExitCode } from '../exit-code.js'
import { counted, printResult, Progress } from '../output.js'

const POLL_DELAY_MS = 500
/** For each kind of fault. The JSON has all of them. */
const TOPICS_SHOWN_MAX = 20

const EXIT_CODES = {
  healthy: ExitCode.OK,
  degraded: ExitCode.DEGRADED,
  unavailable: ExitCode.UNAVAILABLE,
} as const

export interface HealthFlags extends ClientFlags {
  /** In seconds. */
  readonly wait?: number
}

export function health(flags: HealthFlags, stopSignal: Promise<NodeJS.Signals>): Promise<void> {
  const deadlineMs = performance.now() + (flags.wait ?? 0) * 1000
  const work = async (client: ClusterClient): Promise<void> => {
    const found = await untilHealthy(client, deadlineMs)
    printResult(flags, found, [summaryOf(found), ...faultsOf(found)])
    process.exitCode = EXIT_CODES[found.status]
  }
  return withClient(flags, stopSignal, work, { connectUntilMs: deadlineMs })
}

/** Gives the last finding when the time is up. */
async function untilHealthy(client: ClusterClient, deadlineMs: number): Promise<Health> {
  const progress = new Progress()
  for (;;) {
    try {
      const found = await checkHealth(client)
      if (found.status === 'healthy' || performance.now() >= deadlineMs) return found
      progress.show(
        `Waiting. ${faultsOf(found)
          .filter((line) => !line.startsWith(' '))
          .join(' ')}`,
      )
    } catch (error) {
      if (!isPassing(error) || performance.now() >= deadlineMs) throw error
    }
    await setTimeout(POLL_DELAY_MS)
  }
}

function summaryOf({ status, brokers, partitions }: Health): string {
  const size = `${counted(brokers, 'broker')} and ${counted(partitions, 'partition')}`
  return `The cluster is ${status}. It has ${size}.`
}

function faultsOf(found: Health): string[] {
  return [
    ...(found.hasController ? [] : ['No controller answers, or the metadata store does not.']),
    ...found.downBrokers.map((id) => `Broker ${id} is down.`),
    ...found.unreachableBrokers.map(({ id, error }) => `Broker ${id} is unreachable: ${error}`),
    ...found.failedFolders.map(({ id, folder }) => `Broker ${id} cannot use ${quoted(folder)}.`),
    ...listed(found.offlinePartitions, 'without a leader'),
    ...listed(found.underMinIsrPartitions, 'under min.insync.replicas, refusing acks=all'),
    ...listed(found.underReplicatedPartitions, 'under-replicated'),
  ]
}

function listed(partitions: readonly PartitionState[], fault: string): string[] {
  if (partitions.length === 0) return []
  const topics = byTopic(partitions)
  const lines = topics.slice(0, TOPICS_SHOWN_MAX).map(([topic, some]) => {
    const lacking = some.flatMap(({ replicas, isr }) => replicas.filter((id) => !isr.includes(id)))
    const ids = [...new Set(lacking)].toSorted((a, b) => a - b)
    const where = ids.length > 0 ? ` (out of sync on broker ${ids.join(', ')})` : ''
    return `  ${topic} ${runsOf(some.map(({ partition }) => partition))}${where}`
  })
  const hidden = topics.length - lines.length
  if (hidden > 0) lines.push(`  and ${counted(hidden, 'more topic')}, which --json lists`)
  const verb = partitions.length === 1 ? 'is' : 'are'
  return [`${counted(partitions.length, 'partition')} ${verb} ${fault}.`, ...lines]
}
