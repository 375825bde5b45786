// The entry point of an embedded broker's thread. Only this side loads the addon.
import { parentPort, workerData, type MessagePort } from 'node:worker_threads'
import { BrokerConfig } from '../config/broker-config.js'
import { formatAddress } from '../config/listener-address.js'
import { StartError } from '../config/start-error.js'
import { toError } from '../logging/error-message.js'
import { createLogger } from '../logging/stream-logger.js'
import { BrokerServer } from '../server/broker-server.js'
import type { ToHost, ToWorker, WorkerPlan } from './messages.js'

async function serve(host: MessagePort, plan: WorkerPlan): Promise<void> {
  const send = (message: ToHost): void => host.postMessage(message)
  try {
    const config = BrokerConfig.from(plan.settings, plan)
    const logger = createLogger(config.get('klamm.log.level'), process.stderr, plan.logFormat)
    for (const warning of config.warnings) logger.warn({}, warning)

    const server = await BrokerServer.start({ config, logger, topics: plan.topics })
    const bootstrapServers = server.endpoints.map(formatAddress)
    logger.info({ bootstrapServers, dataDir: config.dataDir }, 'Klamm is ready')
    send({ kind: 'ready', bootstrapServers })

    const stopAsked = new Promise<undefined>((resolve) => {
      host.on('message', (message: ToWorker) => {
        if (message === 'stop') resolve(undefined)
        else send({ kind: 'metrics', metrics: server.metrics() })
      })
    })
    const failure = await Promise.race([stopAsked, server.failure])
    if (failure !== undefined) throw failure
    await server.stop()
  } catch (thrown) {
    const error = toError(thrown)
    send({ kind: 'failed', error, isStartError: error instanceof StartError })
  } finally {
    host.close()
  }
}

if (parentPort === null) throw new Error('This file runs only as the worker of startBroker()')
void serve(parentPort, workerData)
