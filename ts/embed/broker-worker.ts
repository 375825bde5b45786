// The entry point of an embedded broker's thread. The host's thread never loads the addon.
import { workerData } from 'node:worker_threads'
import { BrokerConfig } from '../config/broker-config.js'
import { bootstrapServersOf } from '../config/listener-address.js'
import { openConsole } from '../console/site.js'
import { withFields } from '../logging/logger.js'
import { createLogger } from '../logging/stream-logger.js'
import { NO_LEADER, type MetadataImage, type PartitionImage } from '../metadata/image.js'
import { BrokerServer } from '../server/broker-server.js'
import { refuseClusterFolder } from './cluster-folder.js'
import type { BrokerAddresses, BrokerCalls, BrokerPlan } from './messages.js'
import { RemoteSession } from './remote-session.js'
import { runService, type Service } from './run-service.js'

async function start(
  plan: BrokerPlan,
  signal: AbortSignal,
): Promise<Service<BrokerAddresses, BrokerCalls>> {
  const config = BrokerConfig.from(plan.settings, plan)
  const { nodeId, dataDir } = config
  refuseClusterFolder(dataDir)
  const untagged = createLogger(config.get('klamm.log.level'), process.stderr, plan.logFormat)
  for (const warning of plan.warnings ?? config.warnings) untagged.warn({}, warning)
  const logger = plan.lease ? withFields(untagged, { nodeId }) : untagged

  const store = plan.lease && new RemoteSession(plan.lease)
  const server = await BrokerServer.start({
    config,
    logger,
    topics: plan.topics,
    store,
    signal,
    openConsole,
  })
  const bootstrapServers = bootstrapServersOf(server.endpoints)
  logger.info({ bootstrapServers, dataDir }, store ? 'The broker is ready' : 'Klamm is ready')
  return {
    ready: { bootstrapServers, httpAddress: server.httpAddress },
    failure: server.failure,
    stop: (isWithOthers) => server.stop(isWithOthers ? { controlled: false } : {}),
    calls: {
      metrics: server.metrics,
      createTopics: (topics) => server.createTopics(topics),
      metadataOffset: () => server.metadata.image.offset,
      leaderOf: (name, index) => server.metadata.image.topicByName(name)?.partitions[index]?.leader,
      isInSync: () => isInSync(server.metadata.image, nodeId),
    },
  }
}

/** A replica that a reassignment adds may be throttled, so nobody waits for it. */
function isInSync(image: MetadataImage, nodeId: number): boolean {
  const lags = ({ leader, replicas, isr, adding = [] }: PartitionImage): boolean => {
    const isAwaited = replicas.includes(nodeId) && !adding.includes(nodeId)
    return leader !== NO_LEADER && isAwaited && !isr.includes(nodeId)
  }
  return !image.topics().some(({ partitions }) => partitions.some(lags))
}

void runService((signal) => start(workerData, signal))
