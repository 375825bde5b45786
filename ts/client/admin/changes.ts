// What requests that change a cluster have in common.
import { setTimeout } from 'node:timers/promises'
import { ApiError } from '../../protocol/errors.js'
import type { ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import {
  check,
  isDenial,
  isPassing,
  LoginRefused,
  UnreachableError,
  type Right,
  type Verdict,
} from '../errors.js'

/** Metadata reaches a healthy broker in milliseconds. */
const SPREAD_MS_MAX = 3000
const POLL_DELAY_MS = 20

/**
 * Makes a change that fails if it is made twice. An attempt whose answer was lost may have taken
 * effect, so after one, `doneCodes` count as success.
 */
export async function changeOnce(
  client: ClusterClient,
  failure: string,
  right: Right,
  doneCodes: readonly number[],
  send: () => Promise<readonly Verdict[]>,
): Promise<void> {
  let attempts = 0
  await client.retrying(async () => {
    const isRepeat = attempts++ > 0
    for (const verdict of await send()) {
      if (!isRepeat || !doneCodes.includes(verdict.errorCode)) check(verdict, failure, right)
    }
  })
}

export function isRefusal(error: unknown, code: number): error is ApiError {
  return error instanceof ApiError && error.code === code
}

/**
 * Gives these brokers a moment to learn of a change, so that the next line of a script finds it
 * wherever it asks. The change stands either way, so one that is slow or down, or will not tell
 * this user, is no error.
 */
export async function untilKnown(
  client: ClusterClient,
  brokerIds: readonly number[],
  knows: (connection: Connection) => Promise<boolean>,
): Promise<void> {
  let isOver = false
  const poll = async (id: number): Promise<void> => {
    try {
      const connection = await client.broker(id)
      while (!(await knows(connection))) {
        if (isOver) return
        await setTimeout(POLL_DELAY_MS)
      }
    } catch (error) {
      const isRefused = isDenial(error) || error instanceof LoginRefused
      if (!isPassing(error) && !isRefused && !(error instanceof UnreachableError)) throw error
    }
  }
  const patience = setTimeout(SPREAD_MS_MAX, undefined, { ref: false })
  await Promise.race([Promise.all(brokerIds.map(poll)), patience]).finally(() => (isOver = true))
}

export async function liveBrokerIds(client: ClusterClient): Promise<number[]> {
  const { brokers } = await client.retrying(() => client.metadata([]))
  return brokers.map(({ nodeId }) => nodeId).toSorted((a, b) => a - b)
}
