// What a start says once it serves.
import type { WriteStream } from 'node:tty'
import type { BrokerConfig } from '../config/broker-config.js'
import type { BrokerValue, Settings } from '../config/broker-values.js'
import type { LogLevel } from '../logging/log-level.js'
import type { Logger } from '../logging/logger.js'
import { table } from './output.js'

const READY = 'Klamm is ready'
const PROFILE_TEXTS = {
  development: 'development (klamm.profile=production turns it off)',
  production: 'production',
}

export interface ListenerSummary {
  readonly name: string
  /** Where it accepts connections. The host `*` is every interface. */
  readonly address: string
  readonly advertised: string | null
}

export interface Addresses {
  readonly bootstrapServers: readonly string[]
  /** In a cluster in one process, the first broker's. Such a cluster has no further field. */
  readonly httpAddress: string | null
  readonly nodeId?: number
  readonly clusterId?: string
  readonly listeners?: readonly ListenerSummary[]
}

export interface Banner extends Addresses {
  readonly profile: BrokerValue<'klamm.profile'>
  readonly metricsUrl?: string
  readonly consoleUrl?: string
  readonly dataDir: string
  /** With every secret hidden. */
  readonly environment: Settings
}

export function httpUrlsOf(
  config: BrokerConfig,
  httpAddress: string | null,
): Pick<Banner, 'metricsUrl' | 'consoleUrl'> {
  if (httpAddress === null) return {}
  const root = `${config.get('klamm.http.tls') ? 'https' : 'http'}://${httpAddress}/`
  return { metricsUrl: `${root}metrics`, ...(config.console && { consoleUrl: root }) }
}

/** A block for a person at a terminal. Elsewhere it is one log line, whose fields scripts read. */
export function showBanner(
  banner: Banner,
  logger: Logger,
  level: LogLevel,
  output: Pick<WriteStream, 'isTTY' | 'write'> = process.stdout,
): void {
  const { version }: { version: string } = require('../../package.json')
  if (!output.isTTY) logger.info({ version, ...banner }, READY)
  else if (level === 'info' || level === 'debug') output.write(bannerText(version, banner))
}

function bannerText(version: string, banner: Banner): string {
  const { nodeId, clusterId, listeners, consoleUrl, metricsUrl, environment } = banner
  const sections = {
    Version: [version],
    Profile: [PROFILE_TEXTS[banner.profile]],
    Node: nodeId === undefined ? [] : [`${nodeId} of cluster ${clusterId}`],
    Clients: listeners?.map(listenerText) ?? [banner.bootstrapServers.join(',')],
    Console: consoleUrl === undefined ? [] : [consoleUrl],
    Metrics: metricsUrl === undefined ? [] : [metricsUrl],
    Data: [banner.dataDir],
    Environment: Object.entries(environment).map(([variable, value]) => `${variable}=${value}`),
  }
  const [first = [], ...rest] = Object.entries(sections).flatMap(([title, lines]) => {
    return lines.map((line, index) => [index === 0 ? title : '', line])
  })
  const rows = table(first, rest).map((row) => `  ${row}\n`)
  return `\n${READY}\n\n${rows.join('')}\n`
}

function listenerText({ name, address, advertised }: ListenerSummary): string {
  if (advertised === address) return `${address} (${name})`
  return `${advertised ?? 'not advertised'} (${name}, listening on ${address})`
}
