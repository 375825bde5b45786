import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'

import { Route } from '../replication/route.mjs'
import { hasLostRecords } from './cluster.mjs'

export const NO_ANSWER = 'no answer'

/** A client asks again on these, and does not know what has come of the request. */
const PASSING = new Set([
  NO_ANSWER,
  'CONCURRENT_TRANSACTIONS',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'KAFKA_STORAGE_ERROR',
  'NOT_COORDINATOR',
  'NOT_ENOUGH_REPLICAS',
  'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
  'NOT_LEADER_OR_FOLLOWER',
  'OFFSET_NOT_AVAILABLE',
  'REQUEST_TIMED_OUT',
  'UNKNOWN_TOPIC_ID',
  'UNKNOWN_TOPIC_OR_PARTITION',
])

export const isPassing = (error) => PASSING.has(error)

/** Sends to whom it takes for a partition's leader, and stays with that broker while it answers. */
export class Caller {
  /** Requests that got no answer, and so may yet arrive. */
  unanswered = 0

  constructor(world, name) {
    this.world = world
    this.name = name
    this.client = world.client(name)
    this.route = new Route(world)
    this.timeoutMs = world.random.pick([300, 1500])
  }

  /**
   * `call` is `{ api, version, request, expected }`, and may have a `timeoutMs` and a function
   * `part` that finds the error code's place in the response. Resolves to that part, with `error`,
   * and with `isCurrent` if the broker was the true leader all along.
   */
  async once(ledger, { api, version, request, expected = [], part, timeoutMs = this.timeoutMs }) {
    const { world } = this
    const { leader, leaderEpoch } = ledger.state
    const brokerId = this.route.leaderOf(ledger)
    const response = await this.client.send(brokerId, api, version, request, timeoutMs)
    const answer = response && (part?.(response) ?? response)
    const error = answer === undefined ? NO_ANSWER : errorName(answer.errorCode)
    if (error === NO_ANSWER) this.unanswered++
    else world.reach(`${api.name}: ${error}`)
    world.trace.note(this.name, () => `${api.name} for ${ledger.title} at ${brokerId}: ${error}`)
    if (isPassing(error)) this.route.forget(ledger)
    else if (error !== 'NONE' && !expected.includes(error) && !hasLostRecords(world)) {
      assert.fail(`Broker ${brokerId} answers ${api.name} of ${this.name} with ${error}`)
    }
    const isCurrent = brokerId === leader && ledger.state.leaderEpoch === leaderEpoch
    return { ...answer, error, isCurrent }
  }

  /** Until it has an outcome, or for that many tries. `isRetry` says that it was not the first. */
  async insist(ledger, call, tries = Infinity) {
    for (let count = 1; ; count++) {
      const answer = await this.once(ledger, call)
      if (!isPassing(answer.error) || count >= tries) return { ...answer, isRetry: count > 1 }
      await this.world.sleep(this.world.random.below(Math.min(count * count * 20, 800)))
    }
  }
}
