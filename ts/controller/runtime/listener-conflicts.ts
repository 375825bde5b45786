import { type Address, formatAddress } from '../../config/listener-address.js'

type Endpoint = Address & { readonly listenerName: string }

export interface Advertiser {
  readonly id: number
  readonly endpoints: readonly Endpoint[]
}

export function endpointOf(
  { endpoints }: Pick<Advertiser, 'endpoints'>,
  listenerName: string,
): Endpoint | undefined {
  return endpoints.find((endpoint) => endpoint.listenerName === listenerName)
}

/** Why a broker cannot work with the live ones over this inter-broker listener, if it cannot. */
export function listenerConflict(
  broker: Advertiser,
  live: readonly Advertiser[],
  listenerName: string,
): string | undefined {
  const others = live.filter(({ id }) => id !== broker.id)
  const lacking = [broker, ...others].find((each) => !endpointOf(each, listenerName))
  if (lacking !== undefined) {
    return (
      `Broker ${lacking.id} does not advertise the inter-broker listener ${listenerName}. ` +
      'Give every broker that listener, and the same inter.broker.listener.name.'
    )
  }
  const own = formatAddress(endpointOf(broker, listenerName) ?? { host: '', port: 0 })
  const twin = others.find(({ endpoints }) => endpoints.map(formatAddress).includes(own))
  if (twin === undefined) return undefined
  return (
    `Brokers ${twin.id} and ${broker.id} both advertise ${own}. ` +
    'Set advertised.listeners on each to an address of its own.'
  )
}
