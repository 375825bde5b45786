/** Settings that are each valid, and together would let a broker start that cannot serve. */

import type { BrokerSettingName, BrokerValues } from './broker-values.js'
import { isLoopback, parseAddress } from './listener-address.js'
import type { ListenerPlan } from './listeners.js'
import { StartError } from './start-error.js'

type Duration = Extract<BrokerSettingName, `${string}.ms`>
type Pair = readonly [Duration, Duration]

/** Else every consumer is kept out of its group, or a follower drops out of every ISR. */
const FIRST_AT_MOST_SECOND: readonly Pair[] = [
  ['group.min.session.timeout.ms', 'group.max.session.timeout.ms'],
  ['group.consumer.min.session.timeout.ms', 'group.consumer.max.session.timeout.ms'],
  ['group.consumer.min.heartbeat.interval.ms', 'group.consumer.max.heartbeat.interval.ms'],
  ['replica.fetch.wait.max.ms', 'replica.lag.time.max.ms'],
  ['replica.fetch.wait.max.ms', 'replica.socket.timeout.ms'],
]
/** Else a session ends between two heartbeats. */
const FIRST_BELOW_SECOND: readonly Pair[] = [
  ['group.consumer.heartbeat.interval.ms', 'group.consumer.session.timeout.ms'],
  ['broker.heartbeat.interval.ms', 'broker.session.timeout.ms'],
]

export function checkAgainstEachOther(values: BrokerValues): void {
  const ms = (name: Duration) => values.get(name)
  const outOfOrder = ([first, second]: Pair, relation: string) =>
    new StartError(
      `${first} (${ms(first)}) is ${relation} ${second} (${ms(second)}). ` +
        'Lower the first or raise the second.',
    )
  const above = FIRST_AT_MOST_SECOND.find(([first, second]) => ms(first) > ms(second))
  if (above !== undefined) throw outOfOrder(above, 'above')
  const notBelow = FIRST_BELOW_SECOND.find(([first, second]) => ms(first) >= ms(second))
  if (notBelow !== undefined) throw outOfOrder(notBelow, 'not below')
  if (values.get('group.consumer.assignors').length === 0) {
    throw new StartError('group.consumer.assignors is empty. Name uniform, range or both.')
  }
  checkAddressLimits(values)
}

function checkAddressLimits(values: BrokerValues): void {
  if (values.get('max.connections.per.ip') > 0) return
  if (values.get('max.connections.per.ip.overrides').length > 0) return
  throw new StartError(
    'max.connections.per.ip is 0, so that nobody could connect. Raise it, or name hosts in ' +
      'max.connections.per.ip.overrides.',
  )
}

/** A ZooKeeper on another machine suggests brokers there too, which would each dial themselves. */
export function warnOfLoopback(values: BrokerValues, plan: ListenerPlan): string[] {
  const [servers = ''] = values.get('zookeeper.connect')?.split('/') ?? []
  const hosts = servers.split(',').map((text) => parseAddress(text.trim())?.host ?? text.trim())
  const isRemote = hosts.some((host) => host !== '' && !isLoopback(host))
  const listener = plan.interBroker
  if (!isRemote || !isLoopback(listener.host)) return []
  return [
    `The inter-broker listener ${listener.name} advertises ${listener.host}, which brokers on ` +
      'other machines cannot reach. Set listeners and advertised.listeners to a host that they can.',
  ]
}
