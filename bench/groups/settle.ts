import type { Deployment, Layout } from '../deployment.js'
import { headline, lower, type Reading } from '../figures.js'
import { showProgress } from '../progress.js'
import type { Run } from '../run.js'
import { mean } from '../statistics.js'
import type { Topic } from '../topics.js'
import { CLASSIC } from './classic-member.js'
import { CONSUMER } from './consumer-member.js'
import { HEARTBEAT_INTERVAL_MS, type Protocol } from './member.js'
import { PARTITIONS_PER_MEMBER, settleGroup, type Settling } from './settle-group.js'

export const PROTOCOLS = [CLASSIC, CONSUMER]
const MEMBERS = 200
/** Chance decides whether a group needs one heartbeat more, so one group alone says little. */
const GROUPS_PER_ROUND = 3

const KAFKA_SETTINGS = {
  'group.consumer.min.heartbeat.interval.ms': `${HEARTBEAT_INTERVAL_MS}`,
  // By default Kafka assigns at most once a second, and the figure would be that second.
  'group.consumer.assignment.interval.ms': '0',
}

export const SETTLE_LAYOUT: Layout = {
  settings: ({ kind }) => ({
    'group.initial.rebalance.delay.ms': '0',
    'group.consumer.heartbeat.interval.ms': `${HEARTBEAT_INTERVAL_MS}`,
    ...(kind === 'kafka' && KAFKA_SETTINGS),
  }),
}

interface Subject {
  readonly deployment: Deployment
  readonly topic: Topic
}

/** On brokers of its own, so that its settings and its partitions touch no other load. */
export function measureSettle(run: Run): Promise<void> {
  run.noteSettings('settle', SETTLE_LAYOUT)
  return run.withAll(SETTLE_LAYOUT, async (deployments) => {
    const subjects: Subject[] = []
    for (const deployment of deployments) {
      const partitions = MEMBERS * PARTITIONS_PER_MEMBER
      const subject = {
        deployment,
        topic: await deployment.topics.create('settle', { partitions }),
      }
      await warmUp(run, subject)
      subjects.push(subject)
    }
    for (const protocol of PROTOCOLS) {
      await run.compare('settle', subjects, run.options.rounds, (it) => runRound(it, protocol))
    }
  })
}

/** Both protocols at once: a group mostly waits for heartbeats, which teaches a compiler nothing. */
async function warmUp(run: Run, { deployment, topic }: Subject): Promise<void> {
  const endsAt = performance.now() + run.warmUpSeconds(deployment) * 1000
  const keepSettling = async (protocol: Protocol) => {
    let groups = 0
    for (; performance.now() < endsAt; groups++) {
      run.signal?.throwIfAborted()
      await settleGroup(deployment, topic, protocol)
    }
    showProgress(
      `settle, ${protocol.name}, ${deployment.contender.name}, warm-up: ${groups} groups`,
    )
  }
  await Promise.all(PROTOCOLS.map(keepSettling))
}

async function runRound({ deployment, topic }: Subject, protocol: Protocol): Promise<Reading[]> {
  const groups: Settling[] = []
  while (groups.length < GROUPS_PER_ROUND) {
    groups.push(await settleGroup(deployment, topic, protocol))
  }
  return [
    headline(lower(`${protocol.name}, ms`, mean(groups.map(({ ms }) => ms)))),
    lower(`${protocol.name}, broker CPU, ms`, mean(groups.map(({ brokerCpuMs }) => brokerCpuMs))),
  ]
}
