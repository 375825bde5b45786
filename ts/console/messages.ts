// What the broker's thread and the console's thread say to each other.
import type { Address } from '../config/listener-address.js'
import type { Mechanism } from './contract.js'

/** What the console's thread starts with. It holds no secret, and no identity of the broker's. */
export interface ServicePlan {
  readonly nodeId: number
  readonly clusterId: string
  readonly isReadOnly: boolean
  readonly listenerName: string
  /** Where clients are told to find this broker, and where it listens on this machine. */
  readonly advertised: Address
  readonly bound: Address
  /** Empty without SASL. */
  readonly mechanisms: readonly Mechanism[]
  /** The claim of a token that names its user. */
  readonly subjectClaim: string
}

/** For a listener with TLS. Certificates are PEM. */
export interface Trust {
  readonly own: readonly string[]
  readonly trusted: readonly string[] | undefined
  readonly verifiesHost: boolean
}

export interface Browser {
  readonly address: string
  /** As far as can be told, it is on this machine, and so could dial from where the console does. */
  readonly isLocal: boolean
  /** Nothing that it sends crosses a network in the clear. */
  readonly isPrivate: boolean
  readonly usesHttps: boolean
}

export interface Call {
  readonly id: number
  readonly route: string
  /** JSON, which the broker's thread does not read. */
  readonly body: Uint8Array
  readonly cookies: string
  readonly browser: Browser
  /** Those of the ACLs that name a host. Empty for a local browser. */
  readonly hostBoundPrincipals: ReadonlySet<string>
  /** As it is now, since stores are renewed. */
  readonly trust: Trust | undefined
}

export interface Reply {
  readonly id: number
  readonly status: number
  readonly body: Uint8Array<ArrayBuffer>
  readonly setCookie: string | undefined
  /** The stack of an error that nobody expected, for the broker's log. */
  readonly fault: string | undefined
}
