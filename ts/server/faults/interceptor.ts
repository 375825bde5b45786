import type { BrokerContext, Exchange } from '../../apis/handler.js'
import type { AnyHandler } from '../../apis/registry.js'
import { CONSOLE_CLIENT_ID } from '../../protocol/console-apis.js'
import { BROKER_CLIENT_ID_PREFIX } from '../../native/peers.js'
import type { Api } from '../../protocol/api.js'
import * as apis from '../../protocol/generated/apis.js'
import { failAsDenied } from './fail-as-denied.js'
import * as descriptions from './fail-descriptions.js'
import { failFetch, failProduce } from './fail-partitions.js'
import type { FailureOf, Intercepted } from './failure.js'
import { type CheckedRule, checkRule, type Rule } from './rule.js'

/** That have requests left. Each request is compared with all of them. */
export const MAX_RULES = 1000

function entry<Request, Response>(
  { key }: Api<Request, Response>,
  failureOf: NoInfer<FailureOf<Request, Response>>,
): [number, FailureOf] {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- found only by this API's key
  return [key, failureOf as FailureOf]
}

const OWN_FAILURES = new Map([
  entry(apis.ApiVersionsApi, descriptions.failApiVersions),
  entry(apis.DescribeClusterApi, descriptions.failDescribeCluster),
  entry(apis.DescribeTopicPartitionsApi, descriptions.failDescribeTopicPartitions),
  entry(apis.FetchApi, failFetch),
  entry(apis.ListGroupsApi, descriptions.failListGroups),
  entry(apis.ListTransactionsApi, descriptions.failListTransactions),
  entry(apis.MetadataApi, descriptions.failMetadata),
  entry(apis.OffsetFetchApi, descriptions.failOffsetFetch),
  entry(apis.ProduceApi, failProduce),
])

/** Stands before the handlers. A request meets at most one rule: the oldest that matches. */
export class Interceptor {
  /** Other brokers' requests close their connections. */
  refusesBrokers = false
  private rules: CheckedRule[] = []
  /** Each ends a delay. There is at most one for a connection. */
  private readonly releases = new Set<() => void>()

  add(rule: Rule): void {
    const checked = checkRule(rule)
    this.rules = this.rules.filter(({ remaining }) => Atomics.load(remaining, 0) > 0)
    if (this.rules.length >= MAX_RULES) {
      throw new RangeError(`${MAX_RULES} failures and delays are waiting for a request already.`)
    }
    this.rules.push(checked)
  }

  /** Requests that are being delayed go on at once. */
  clear(): void {
    this.rules = []
    for (const release of this.releases) release()
  }

  handle(
    handler: AnyHandler,
    request: unknown,
    exchange: Exchange<unknown>,
    broker: BrokerContext,
  ): void | Promise<void> {
    const clientId = exchange.clientId ?? ''
    const isFromBroker = clientId.startsWith(BROKER_CLIENT_ID_PREFIX)
    if (isFromBroker && this.refusesBrokers) return exchange.close('this broker is isolated')
    // A console that is open beside a test must not use up the test's rules.
    const isSpared = isFromBroker || clientId === CONSOLE_CLIENT_ID
    const intercepted = { handler, request, exchange, broker }
    const failureOf = OWN_FAILURES.get(handler.api.key) ?? failAsDenied
    for (const { apiKey, topic, action, remaining, clientId: wanted = clientId } of this.rules) {
      if (isSpared || apiKey !== handler.api.key || wanted !== clientId) continue
      if (Atomics.load(remaining, 0) <= 0) continue
      if ('delayMs' in action) {
        const matches = topic === undefined || failureOf(intercepted, topic) !== undefined
        if (matches && takeOne(remaining)) return this.delay(intercepted, action.delayMs)
      } else {
        const fail = failureOf(intercepted, topic)
        if (fail !== undefined && takeOne(remaining)) return fail(action.errorCode)
      }
    }
    return handler.handle(request, exchange, broker)
  }

  private delay({ handler, request, exchange, broker }: Intercepted, delayMs: number): void {
    const waited = new Promise<void>((resolve) => {
      const release = () => {
        timer.cancel()
        this.releases.delete(release)
        resolve()
      }
      const timer = broker.clock.after(delayMs, release)
      this.releases.add(release)
    })
    exchange.hold(waited, () => handler.handle(request, exchange, broker), undefined)
  }
}

/** Other threads take from the same count, which never falls below 0. */
function takeOne(remaining: Int32Array): boolean {
  for (let left = Atomics.load(remaining, 0); left > 0;) {
    const found = Atomics.compareExchange(remaining, 0, left, left - 1)
    if (found === left) return true
    left = found
  }
  return false
}
