import { ApiVersionsApi, FetchApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { BrokerProcess } from '#scripts/broker-process.js'
import { freePorts } from '#scripts/free-ports.js'
import { kafkaProgram, startKafkaCluster } from '#scripts/jvm/kafka.js'
import { KLAMM, startKlammCluster } from '#scripts/klamm-cluster.js'
import type { ProcessCluster } from '#scripts/process-cluster.js'

import type { Contender, Settings } from './contenders.js'
import { hollow, listSegments } from './disk.js'
import { FETCH_VERSION, type Generator, PRODUCE_VERSION, type TlsListener } from './generator.js'
import { ask } from './link.js'
import { showProgress } from './progress.js'
import { HTTP_LISTENER, Scraper } from './scraper.js'
import { ACL_SETTINGS, addTlsListener, createAcls } from './security.js'
import { type Topic, Topics } from './topics.js'
import { cpuSeconds } from './usage.js'

const START_TIMEOUT_MS = 60_000
export const CLUSTER_BROKERS = 3

export interface Layout {
  readonly isCluster?: boolean
  /** A lone broker gets a second listener. */
  readonly hasTls?: boolean
  readonly hasAcls?: boolean | undefined
  /** What the loads need. The user's settings win over it. */
  readonly settings?: (contender: Contender) => Settings
}

/** A contender while it runs: one process, a cluster of them, or the user's own brokers. */
export class Deployment {
  readonly topics: Topics
  /** Whether any load has run on it. */
  isWarm = false
  /** For one process, from its start to the first acknowledged record. */
  startMs = NaN
  scraper: Scraper | undefined
  tls: TlsListener | undefined

  constructor(
    readonly contender: Contender,
    readonly address: string,
    /** None, if the user runs them. */
    readonly brokers: readonly BrokerProcess[],
    readonly cluster?: ProcessCluster,
    signal?: AbortSignal,
  ) {
    this.topics = new Topics(address, signal)
  }

  /** The only broker, or the one that leads a cluster's traffic. */
  get first(): BrokerProcess {
    const [broker] = this.brokers
    if (broker === undefined) throw new Error(`The benchmark did not start ${this.address}`)
    return broker
  }

  /** Of all its brokers together. */
  cpuSeconds(): number {
    return this.brokers.reduce((sum, { pid }) => sum + cpuSeconds(pid), 0)
  }

  /** Undefined if the user runs the brokers. */
  cpuSecondsSince(before: number): number | undefined {
    return this.brokers.length > 0 ? this.cpuSeconds() - before : undefined
  }

  async forEachSegment(topic: Topic, act: (segment: string) => Promise<void>): Promise<void> {
    for (const { dataDir } of this.brokers) {
      for (const segment of await listSegments(dataDir, topic)) await act(segment)
    }
  }

  /** Frees a topic's disk. Kafka would delete its files a minute later, in some other round. */
  discard(topic: Topic): Promise<void> {
    return this.brokers.length > 0 ? this.forEachSegment(topic, hollow) : this.topics.delete(topic)
  }

  async close(): Promise<void> {
    if (this.contender.kind !== 'address') {
      return (this.cluster ?? this.first).close().finally(() => this.scraper?.stop())
    }
    // Only a failed run leaves any, and its own error must not be hidden.
    await this.topics.deleteAll().catch((error: Error) => showProgress(error.message))
  }
}

/** The caller closes it. */
export async function deploy(
  contender: Contender,
  layout: Layout,
  generator: Generator,
  signal?: AbortSignal,
): Promise<Deployment> {
  const { kind, name } = contender
  if (kind === 'address') {
    await checkVersions(name)
    return new Deployment(contender, name, [], undefined, signal)
  }
  const isScraped = kind === 'klamm' && !(HTTP_LISTENER in contender.settings)
  const brokers = layout.isCluster ? CLUSTER_BROKERS : 1
  const scraper = isScraped ? await Scraper.start(brokers) : undefined
  try {
    const ownSettings = scraper?.settings ?? Array.from({ length: brokers }, () => ({}))
    const deployment = await launch(contender, layout, ownSettings, generator, signal)
    deployment.scraper = scraper
    if (layout.hasAcls) {
      await createAcls(deployment.address).catch(async (error: unknown) => {
        await deployment.close()
        throw error
      })
    }
    return deployment
  } catch (error) {
    scraper?.stop()
    throw error
  }
}

/** `ownSettings` has those of each broker. */
async function launch(
  contender: Contender,
  { isCluster, hasTls, hasAcls, settings }: Layout,
  ownSettings: readonly Settings[],
  generator: Generator,
  signal?: AbortSignal,
): Promise<Deployment> {
  const { kind } = contender
  const config = { ...(hasAcls && ACL_SETTINGS), ...settings?.(contender), ...contender.settings }
  if (isCluster) {
    const start = kind === 'klamm' ? startKlammCluster : startKafkaCluster
    const cluster = await start({ brokers: ownSettings, config })
    return new Deployment(contender, cluster.broker(1).address, cluster.brokers, cluster, signal)
  }
  const program = kind === 'klamm' ? KLAMM : await kafkaProgram(1)
  const [port = 0] = await freePorts(1)
  const broker = new BrokerProcess(program, 1, port, { ...config, ...ownSettings[0] })
  try {
    const tls = hasTls ? await addTlsListener(broker) : undefined
    const launchedAt = await broker.launch()
    await generator.produceFirstRecord(broker.address, 'first', START_TIMEOUT_MS).catch((error) => {
      broker.server.assertRunning()
      throw error
    })
    const deployment = new Deployment(contender, broker.address, [broker], undefined, signal)
    deployment.tls = tls
    deployment.startMs = performance.now() - launchedAt
    return deployment
  } catch (error) {
    await broker.close()
    throw error
  }
}

async function checkVersions(address: string): Promise<void> {
  const { apiKeys } = await ask(address, ApiVersionsApi, 0, {}).catch((cause: Error) => {
    throw new Error(`No broker answers in plaintext at ${address}: ${cause.message}`, { cause })
  })
  for (const [api, version] of [
    [ProduceApi, PRODUCE_VERSION],
    [FetchApi, FETCH_VERSION],
  ] as const) {
    if (!apiKeys.some(({ apiKey, maxVersion }) => apiKey === api.key && maxVersion >= version)) {
      throw new Error(`${address} is too old: the generator sends ${api.name} version ${version}`)
    }
  }
}
