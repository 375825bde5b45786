import { randomUUID } from 'node:crypto'
import { setTimeout as delay } from 'node:timers/promises'

import {
  ApiVersionsApi,
  FindCoordinatorApi,
  OffsetFetchApi,
} from '#dist/protocol/generated/apis.js'

import type { Broker } from '../brokers.js'
import { type Client, connect } from '../client.js'
import { cpuSeconds } from '../usage.js'
import type { Protocol } from './member.js'
import { Ownership } from './ownership.js'

export const GROUP_SHAPE = { topic: 'settle', members: 200, partitions: 1000 } as const

const POLL_INTERVAL_MS = 10
const TIMEOUT_MS = 60_000

export interface Settling {
  /** From the first join until the last member has its final share. */
  readonly ms: number
  readonly brokerCpuMs: number
}

/** Starts all members of a new group at once. They have left again when this returns. */
export async function settleGroup(broker: Broker, protocol: Protocol): Promise<Settling> {
  const groupId = randomUUID()
  const observer = await connect(broker.address)
  const clients: Client[] = []
  let isRunning = true
  try {
    await until(`${groupId} had a coordinator`, () => hasCoordinator(observer, groupId))
    while (clients.length < GROUP_SHAPE.members) clients.push(await openConnection(broker))
    const ownership = new Ownership(GROUP_SHAPE.members, GROUP_SHAPE.partitions)
    const members = clients.map((client, index) =>
      protocol.createMember(client, {
        ...GROUP_SHAPE,
        groupId,
        isRunning: () => isRunning,
        own: (partitions) => ownership.set(index, partitions),
      }),
    )
    // Even shares may be a passing state, so the broker has the last word.
    const hasSettled = async () =>
      !isRunning ||
      (ownership.isEven && (await protocol.describeState(observer, groupId)) === 'Stable')

    const cpuBefore = cpuSeconds(broker.pid)
    const startedAt = performance.now()
    const running = Promise.all(members.map((member) => member.run()))
    await Promise.race([running, until(`the ${protocol.name} group had settled`, hasSettled)])
    const brokerCpuMs = (cpuSeconds(broker.pid) - cpuBefore) * 1000
    isRunning = false
    await running
    await Promise.all(members.map((member) => member.leave()))
    return { ms: ownership.changedAt - startedAt, brokerCpuMs }
  } finally {
    isRunning = false
    await Promise.all([observer, ...clients].map((client) => client.close()))
  }
}

/** A real member has asked for versions before it joins, so the broker has accepted its socket. */
async function openConnection(broker: Broker): Promise<Client> {
  const client = await connect(broker.address)
  await client.send(ApiVersionsApi, 0, {})
  return client
}

/** Kafka creates and loads its offsets topic on first use, and refuses requests until then. */
async function hasCoordinator(client: Client, groupId: string): Promise<boolean> {
  await client.send(FindCoordinatorApi, 3, { key: groupId })
  return (await client.send(OffsetFetchApi, 7, { groupId, topics: null })).errorCode === 0
}

async function until(what: string, condition: () => Promise<boolean>): Promise<void> {
  const deadline = AbortSignal.timeout(TIMEOUT_MS)
  while (!(await condition())) {
    if (deadline.aborted) throw new Error(`${TIMEOUT_MS} ms passed before ${what}`)
    await delay(POLL_INTERVAL_MS)
  }
}
