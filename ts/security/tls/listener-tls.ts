import { X509Certificate } from 'node:crypto'
import { statSync } from 'node:fs'
import { stat } from 'node:fs/promises'
import type * as NodeTls from 'node:tls'
import type { BrokerConfig } from '../../config/broker-config.js'
import type { Listener } from '../../config/listeners.js'
import { messageOf } from '../../logging/error-message.js'
import { type Logger, withFields } from '../../logging/logger.js'
import { checkTls, subjectOf, type TlsOptions } from '../../native/tls.js'
import type { Clock } from '../../time/clock.js'
import { cipherSuitesOf } from './cipher-suites.js'
import { faultOfRenewal, isValidAt, type Stores, trustsItself } from './renewal.js'
import { listenerSource, NO_CERTIFICATE, type SslSource } from './source.js'
import { loadKeyStore, loadTrustStore } from './stores.js'

/** How often the files are looked at. A watch would miss the swapped links of a mounted secret. */
const CHECK_INTERVAL_MS = 5000

export interface TlsServices {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly logger: Logger
}

/** One listener's TLS: its stores, their renewal, and the names of its clients. */
export class ListenerTls {
  readonly source: SslSource
  /** With SASL the login names the user, whatever a certificate says. */
  readonly namesClients: boolean
  private readonly clock: Clock
  private readonly logger: Logger
  /** Whether other brokers are dialled with its stores. */
  private readonly dials: boolean
  private readonly clientAuth: TlsOptions['clientAuth']
  private stores: Stores
  /** Of the files as they were before the stores in use were read from them. */
  private fingerprint: string | undefined
  private loggedFault: string | undefined

  /** Throws with cause and cure. */
  constructor(
    listener: Listener,
    { config, clock, logger }: TlsServices,
    private readonly install: (options: TlsOptions) => void,
  ) {
    this.source = listenerSource(config, listener.name)
    this.namesClients = listener.securityProtocol === 'SSL'
    this.clock = clock
    this.logger = withFields(logger, { listener: listener.name })
    this.dials = listener.name === config.interBrokerListenerName
    this.clientAuth = this.clientAuthOf(listener)
    this.fingerprint = this.paths
      .map((path) => fingerprintOf(statSync(path, { throwIfNoEntry: false })))
      .join()
    this.stores = this.load()
    install(this.optionsOf(this.stores))
    this.warnAtStart(config.get('zookeeper.connect') !== null)
    if (this.paths.length > 0) this.checkLater()
  }

  /** When the first certificate of its chain expires, in Unix time. */
  get expiresAtMs(): number {
    return Math.min(...this.stores.identity.chain.map(({ validTo }) => Date.parse(validTo)))
  }

  /** As PEM and without the key: its own chain, and its trust store if it has one. */
  get certificates(): { readonly own: string[]; readonly trusted: string[] | undefined } {
    const { identity, trusted } = this.stores
    return { own: identity.chain.map(String), trusted: trusted?.map(String) }
  }

  /** Throws if no rule fits. */
  principalOf(certificate: Uint8Array): string {
    const subject = subjectOf(certificate)
    for (const rule of this.source.get('ssl.principal.mapping.rules')) {
      const name = rule(subject)
      if (name !== undefined) return `User:${name}`
    }
    throw new Error(`none of ssl.principal.mapping.rules fits its certificate (${subject})`)
  }

  /** Reads the stores again, for new connections. If it throws, the old ones stay in use. */
  reload({ validateOnly = false } = {}): void {
    const stores = this.load()
    const now = { dials: this.dials, nowMs: this.clock.wallMs() }
    const fault = faultOfRenewal([this.stores, stores], this.source, now)
    if (fault !== undefined) throw new Error(fault)
    if (validateOnly) return checkTls(this.optionsOf(stores))
    this.install(this.optionsOf(stores))
    this.stores = stores
    this.loggedFault = undefined
    const expires = new Date(this.expiresAtMs).toISOString()
    this.logger.info({ expires }, 'Loaded the TLS stores again')
  }

  private get paths(): string[] {
    const names = ['ssl.keystore.location', 'ssl.truststore.location'] as const
    return names.flatMap((name) => this.source.get(name) ?? [])
  }

  /** Kafka once ignored it for SASL_SSL, and so heeds it there only with a prefix (KIP-684). */
  private clientAuthOf({ name, securityProtocol }: Listener): TlsOptions['clientAuth'] {
    const clientAuth = this.source.get('ssl.client.auth')
    const isForAll = this.source.nameOf('ssl.client.auth') === 'ssl.client.auth'
    if (securityProtocol === 'SSL' || !isForAll || clientAuth === 'none') return clientAuth
    const cure = `set listener.name.${name.toLowerCase()}.ssl.client.auth`
    this.logger.warn({ cure }, 'ssl.client.auth does not apply to a SASL_SSL listener')
    return 'none'
  }

  private load(): Stores {
    const [identity, trusted] = [loadKeyStore(this.source), loadTrustStore(this.source)]
    if (identity === undefined) throw new Error(NO_CERTIFICATE)
    // Java would fall back on the public authorities, which certify anyone.
    if (trusted === undefined && this.clientAuth !== 'none') {
      throw new Error('ssl.client.auth needs a trust store. Set ssl.truststore.location.')
    }
    return { identity, trusted }
  }

  private optionsOf({ identity, trusted }: Stores): TlsOptions {
    return {
      key: identity.key.export({ format: 'der', type: 'pkcs8' }),
      chain: identity.chain.map(({ raw }) => raw),
      trusted: (trusted ?? (this.dials ? publicAuthorities() : [])).map(({ raw }) => raw),
      cipherSuites: cipherSuitesOf(this.source).suites.map(({ id }) => id),
      clientAuth: this.clientAuth,
      verifiesHost: this.source.get('ssl.endpoint.identification.algorithm'),
      dials: this.dials,
    }
  }

  private warnAtStart(isMember: boolean): void {
    const { logger, stores } = this
    const { lacking } = cipherSuitesOf(this.source)
    if (lacking.length > 0) {
      logger.warn({ lacking: lacking.join() }, 'Some TLS versions or cipher suites stay off')
    }
    const [own] = stores.identity.chain
    if (!isValidAt(own, this.clock.wallMs())) {
      logger.warn({ from: own.validFrom, to: own.validTo }, 'The certificate is not valid now')
    }
    if (isMember && this.dials && !trustsItself(stores)) {
      logger.warn({}, "The trust store does not accept this broker's own certificate")
    }
  }

  private checkLater(): void {
    this.clock.after(CHECK_INTERVAL_MS, () => void this.check())
  }

  /** A refused change is tried again each time: a certificate may yet become valid. */
  private async check(): Promise<void> {
    const stats = await Promise.all(this.paths.map((path) => stat(path).catch(() => undefined)))
    const fingerprint = stats.map(fingerprintOf).join()
    // Back on the clock, which stops with the broker.
    this.clock.after(0, () => {
      this.checkLater()
      if (fingerprint === this.fingerprint) return
      try {
        this.reload()
        this.fingerprint = fingerprint
      } catch (error) {
        const cause = messageOf(error)
        if (cause !== this.loggedFault) this.logger.error({ cause }, 'Kept the old TLS stores')
        this.loggedFault = cause
      }
    })
  }
}

function fingerprintOf(stats: { ino: number; size: number; ctimeMs: number } | undefined): string {
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`
}

/** Node's own list stands in for Java's. */
function publicAuthorities(): X509Certificate[] {
  const { rootCertificates }: typeof NodeTls = require('node:tls')
  return rootCertificates.map((pem) => new X509Certificate(pem))
}
