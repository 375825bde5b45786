// What the console's thread is told of its broker.
import type { ConsolePlan } from '../../config/console-plan.js'
import type { MetadataImage } from '../../metadata/image.js'
import { isSaslMechanism } from '../../security/sasl/mechanisms.js'
import type { SiteHost } from '../../server/http/site.js'
import type { Recovered } from '../../server/scrape/observed.js'
import type { ServicePlan, Trust } from '../messages.js'

/** By the host that a listener is bound to. */
const LOOPBACK_HOSTS = new Map([
  ['', '127.0.0.1'],
  ['0.0.0.0', '127.0.0.1'],
  ['localhost', '127.0.0.1'],
  ['::', '::1'],
])

const principalsByAcls = new WeakMap<MetadataImage['acls'], ReadonlySet<string>>()

export function servicePlanOf(
  host: SiteHost,
  { isReadOnly, listener: { name } }: ConsolePlan,
  { plane, saslListeners }: Recovered,
): ServicePlan {
  const { config } = host
  const bound = host.listeners().find((one) => one.name === name)!
  return {
    nodeId: config.nodeId,
    clusterId: plane.clusterId,
    isReadOnly,
    listenerName: name,
    advertised: host.endpoints().find((one) => one.listenerName === name)!,
    bound: { host: LOOPBACK_HOSTS.get(bound.host) ?? bound.host, port: bound.port },
    mechanisms: [...(saslListeners.get(name)?.offer.keys() ?? [])].filter(isSaslMechanism),
    subjectClaim:
      config.ofListener(name, 'sasl.oauthbearer.sub.claim.name', 'OAUTHBEARER') ?? 'sub',
  }
}

export function trustOf(host: SiteHost, { listener }: ConsolePlan): Trust | undefined {
  const tls = host.tls().get(listener.name)
  if (tls === undefined) return undefined
  const verifiesHost = tls.source.get('ssl.endpoint.identification.algorithm')
  return { ...tls.certificates, verifiesHost }
}

export function hostBoundPrincipalsOf({ acls }: MetadataImage): ReadonlySet<string> {
  const known = principalsByAcls.get(acls)
  if (known !== undefined) return known
  const principals = new Set<string>()
  for (const { host, principal } of acls.values()) if (host !== '*') principals.add(principal)
  principalsByAcls.set(acls, principals)
  return principals
}
