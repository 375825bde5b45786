import { isIP, type Socket } from 'node:net'
import { connect, rootCertificates, type ConnectionOptions } from 'node:tls'
import { ClusterClient } from '../../client/cluster-client.js'
import { dial } from '../../client/transport.js'
import { type Address, formatAddress } from '../../config/listener-address.js'
import { CONSOLE_CLIENT_ID } from '../../protocol/console-apis.js'
import type { SaslClient } from '../../security/sasl/client.js'
import { ConsoleError } from '../failure.js'
import type { ServicePlan, Trust } from '../messages.js'

const IDLE_CLIENTS_MAX = 16
/** A new client logs in anew, so a password that has been changed ends its sessions this soon. */
const CLIENT_AGE_MS_MAX = 30_000

export interface Identity {
  /** Undefined on a listener without SASL. */
  readonly sasl: SaslClient | undefined
}

interface Pooled {
  readonly identity: Identity
  readonly client: ClusterClient
  readonly expiry: NodeJS.Timeout
  isExpired: boolean
}

/**
 * The console's connections, each with one user's own login. A request has a client to itself, so
 * that a held Fetch delays no other, and a deadline ends all of its work.
 */
export class Clients {
  /** The one that has been idle longest comes first. */
  readonly #idle = new Set<Pooled>()

  constructor(private readonly plan: ServicePlan) {}

  async use<Result>(
    identity: Identity,
    { trust, deadlineMs }: { trust: Trust | undefined; deadlineMs: number },
    work: (client: ClusterClient) => Promise<Result>,
  ): Promise<Result> {
    const idle = [...this.#idle].findLast((one) => one.identity === identity)
    const pooled = idle ?? this.#open(identity, trust)
    this.#idle.delete(pooled)
    const run = async () => {
      if (idle === undefined) await pooled.client.connect()
      return work(pooled.client)
    }
    let timer: NodeJS.Timeout | undefined
    const late = new Promise<never>((_resolve, reject) => {
      const message = `The cluster gave no answer in ${deadlineMs / 1000} s.`
      timer = setTimeout(() => reject(new ConsoleError('unavailable', message)), deadlineMs)
    })
    try {
      const result = await Promise.race([run(), late])
      this.#keep(pooled)
      return result
    } catch (error) {
      // Steps that ran beside the failed one may still be at work.
      this.#close(pooled)
      throw error
    } finally {
      clearTimeout(timer)
    }
  }

  closeIdle(identity: Identity): void {
    for (const pooled of this.#idle) if (pooled.identity === identity) this.#close(pooled)
  }

  #open(identity: Identity, trust: Trust | undefined): Pooled {
    const client = new ClusterClient([this.plan.advertised], {
      clientId: CONSOLE_CLIENT_ID,
      sasl: identity.sasl,
      tls: trust && tlsOptionsOf(trust),
      dial: (address, tls) => this.#dial(address, tls, trust),
    })
    const expiry = setTimeout(() => {
      pooled.isExpired = true
      if (this.#idle.has(pooled)) this.#close(pooled)
    }, CLIENT_AGE_MS_MAX)
    const pooled: Pooled = { identity, client, expiry, isExpired: false }
    return pooled
  }

  /** Behind a mapped port, this broker's advertised address does not lead here from inside. */
  #dial(address: Address, tls: ConnectionOptions | undefined, trust: Trust | undefined): Socket {
    const { advertised, bound } = this.plan
    if (formatAddress(address) !== formatAddress(advertised)) return dial(address, tls)
    if (tls === undefined) return dial(bound, tls)
    // This process holds that port for as long as this thread lives, so no stranger can answer.
    const socket = connect({ ...bound, rejectUnauthorized: false }).setNoDelay(true)
    if (isIP(bound.host) !== 0) return socket
    // A name, though, may lead elsewhere by now. A password is sent only after a first answer.
    return socket.once('secureConnect', () => {
      if (String(socket.getPeerX509Certificate()) === trust?.own[0]) return
      socket.destroy(new Error("its certificate is not this broker's"))
    })
  }

  #keep(pooled: Pooled): void {
    if (pooled.isExpired) return this.#close(pooled)
    this.#idle.add(pooled)
    const [oldest] = this.#idle
    if (oldest && this.#idle.size > IDLE_CLIENTS_MAX) this.#close(oldest)
  }

  #close(pooled: Pooled): void {
    this.#idle.delete(pooled)
    clearTimeout(pooled.expiry)
    pooled.client.close()
  }
}

/** For the other brokers. It never has a key: a certificate would make the user a broker. */
function tlsOptionsOf({ own, trusted, verifiesHost }: Trust): ConnectionOptions {
  return {
    ca: [...(trusted ?? rootCertificates), ...own],
    ...(!verifiesHost && { checkServerIdentity: () => undefined }),
  }
}
