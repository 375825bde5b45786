import { errorName } from '#dist/protocol/errors.js'

import type { Client } from '../client.js'

/**
 * Members hear of a rebalance only when they send a heartbeat, so at the defaults of 3 s and 5 s
 * the figure would be a multiple of that on any broker. Much less than this, and the heartbeats
 * themselves would be the load.
 */
export const HEARTBEAT_INTERVAL_MS = 100
/** As in Kafka's Java consumer. */
export const REBALANCE_TIMEOUT_MS = 300_000

export interface Membership {
  readonly groupId: string
  readonly topic: string
  readonly partitions: number
  /** Until this turns false. */
  isRunning(): boolean
  /** Tells of all that the member owns, whenever that changes. */
  own(partitions: readonly number[]): void
}

export interface Member {
  /** Joins, and follows the protocol for as long as the membership runs. */
  run(): Promise<void>
  leave(): Promise<void>
}

export interface Protocol {
  readonly name: string
  createMember(client: Client, membership: Membership): Member
  describeState(client: Client, groupId: string): Promise<string | undefined>
}

export function assertNoError(request: string, { errorCode }: { errorCode: number }): void {
  if (errorCode !== 0)
    throw new Error(`The broker answered ${request} with ${errorName(errorCode)}`)
}
