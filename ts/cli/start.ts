import { BrokerConfig } from '../config/broker-config.js'
import type { Settings } from '../config/broker-values.js'
import { formatAddress } from '../config/listener-address.js'
import { readPropertiesFile } from '../config/properties-file.js'
import { createLogger, logFormatFor } from '../logging/stream-logger.js'

export interface StartFlags {
  readonly override?: Settings
  readonly port?: number
  readonly dataDir?: string
}

/** Runs a broker on this thread until the signal comes. Rejects if it cannot start, or fails. */
export async function start(
  file: string | undefined,
  { override, port, dataDir }: StartFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const inFile = file === undefined ? {} : readPropertiesFile(file)
  const config = BrokerConfig.from({ ...inFile, ...override }, { port, dataDir })
  const level = config.get('klamm.log.level')
  const logger = createLogger(level, process.stdout, logFormatFor(process.stdout))
  if (file !== undefined && Object.keys(inFile).length === 0) {
    logger.warn({ file }, 'The file holds no settings')
  }
  for (const warning of config.warnings) logger.warn({}, warning)

  // Loaded here, so that --help needs no addon and one that cannot load is a failed start.
  const {
    BrokerServer,
  }: typeof import('../server/broker-server.js') = require('../server/broker-server.js')
  const server = await BrokerServer.start({ config, logger })
  const bootstrapServers = server.endpoints.map(formatAddress)
  logger.info({ bootstrapServers, dataDir: config.dataDir }, 'Klamm is ready')

  const end = await Promise.race([stopSignal, server.failure])
  if (typeof end !== 'string') {
    throw new Error(`The broker stopped itself: ${end.message}`, { cause: end })
  }
  logger.info({ signal: end }, 'Klamm is stopping')
  await server.stop()
  logger.info({}, 'Klamm has stopped')
}
