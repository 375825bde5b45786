import { randomUUID } from 'node:crypto'

import {
  ApiVersionsApi,
  FindCoordinatorApi,
  OffsetFetchApi,
} from '#dist/protocol/generated/apis.js'

import { type Client, connect } from '../client.js'
import type { Deployment } from '../deployment.js'
import type { Topic } from '../topics.js'
import { until } from '../until.js'
import type { Protocol } from './member.js'
import { Ownership } from './ownership.js'

export const PARTITIONS_PER_MEMBER = 5

export interface Settling {
  /** From the first join until the last member has its final share. */
  readonly ms: number
  readonly brokerCpuMs: number
}

/** Starts all members of a new group at once. They have left again when this returns. */
export async function settleGroup(
  deployment: Deployment,
  { name: topic, partitions }: Topic,
  protocol: Protocol,
): Promise<Settling> {
  const memberCount = partitions / PARTITIONS_PER_MEMBER
  const groupId = randomUUID()
  const observer = await connect(deployment.address)
  const clients: Client[] = []
  let isRunning = true
  try {
    await until(`${groupId} had a coordinator`, () => hasCoordinator(observer, groupId))
    while (clients.length < memberCount) clients.push(await openConnection(deployment))
    const ownership = new Ownership(memberCount, partitions)
    const members = clients.map((client, index) =>
      protocol.createMember(client, {
        topic,
        partitions,
        groupId,
        isRunning: () => isRunning,
        own: (share) => ownership.set(index, share),
      }),
    )
    // Even shares may be a passing state, so the broker has the last word.
    const hasSettled = async () =>
      !isRunning ||
      (ownership.isEven && (await protocol.describeState(observer, groupId)) === 'Stable')

    const cpuBefore = deployment.cpuSeconds()
    const startedAt = performance.now()
    const running = Promise.all(members.map((member) => member.run()))
    await Promise.race([running, until(`the ${protocol.name} group had settled`, hasSettled)])
    const brokerCpuMs = (deployment.cpuSeconds() - cpuBefore) * 1000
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
async function openConnection(deployment: Deployment): Promise<Client> {
  const client = await connect(deployment.address)
  await client.send(ApiVersionsApi, 0, {})
  return client
}

/** Kafka creates and loads its offsets topic on first use, and refuses requests until then. */
async function hasCoordinator(client: Client, groupId: string): Promise<boolean> {
  await client.send(FindCoordinatorApi, 3, { key: groupId })
  return (await client.send(OffsetFetchApi, 7, { groupId, topics: null })).errorCode === 0
}
