// The entry point of an embedded broker's thread. The host's thread never loads the addon.
import { BrokerConfig } from '../config/broker-config.js'
import { bootstrapServersOf } from '../config/listener-address.js'
import { openConsole } from '../console/site.js'
import { withFields } from '../logging/logger.js'
import { createLogger } from '../logging/stream-logger.js'
import { NO_LEADER, type PartitionImage } from '../metadata/image.js'
import { BrokerServer } from '../server/broker-server.js'
import { refuseClusterFolder } from './cluster-folder.js'
import { freezeOn } from './freeze.js'
import { kitCallsOf } from './kit/broker-calls.js'
import { partitionName } from './kit/names.js'
import { asSetting } from './member-settings.js'
import type { BrokerFacts, BrokerCalls, BrokerPlan } from './messages.js'
import { RemoteSession } from './remote-session.js'
import { runService, type Service } from './run-service.js'

async function start(
  plan: BrokerPlan,
  signal: AbortSignal,
): Promise<Service<BrokerFacts, BrokerCalls>> {
  const config = BrokerConfig.from(plan.settings, { ...plan, clusterId: plan.formerClusterId })
  const { nodeId, dataDir } = config
  refuseClusterFolder(dataDir)
  const untagged = createLogger(config.get('klamm.log.level'), process.stderr, plan.logFormat)
  for (const warning of plan.warnings ?? config.warnings) untagged.warn({}, warning)
  const logger = plan.lease ? withFields(untagged, { nodeId }) : untagged

  const store = plan.lease && new RemoteSession(plan.lease)
  const { topics, clockAheadMs } = plan
  // Producers from before a reset keep their ids. The time is above them all: a block takes over 1 ms.
  const minProducerId = plan.formerClusterId === undefined ? undefined : Date.now() * 1000
  const options = { config, logger, topics, store, signal, clockAheadMs, minProducerId }
  let admitClients!: () => void
  const admitted = new Promise<void>((resolve) => (admitClients = resolve))
  const clientsAdmitted = plan.holdsClients ? admitted : undefined
  const server = await BrokerServer.start({ ...options, openConsole, clientsAdmitted })
  const { httpAddress, metadata } = server
  const bootstrapServers = bootstrapServersOf(server.endpoints)
  logger.info({ bootstrapServers, dataDir }, store ? 'The broker is ready' : 'Klamm is ready')
  const { clusterId } = metadata.image
  const boundSettings = boundSettingsOf(config, server)
  return {
    ready: { nodeId, clusterId, dataDir, bootstrapServers, httpAddress, boundSettings },
    failure: server.failure,
    stop: ({ barrier, discardsData }) =>
      discardsData ? server.kill() : server.stop(barrier ? { controlled: false } : {}),
    calls: {
      ...kitCallsOf(server),
      metrics: server.metrics,
      createTopics: (wanted) => server.createTopics(wanted),
      admitClients,
      metadataOffset: () => metadata.image.offset,
      leaderOf: (name, index) => metadata.image.topicByName(name)?.partitions[index]?.leader,
      laggingPartition: () => laggingPartition(server),
      freeze: freezeOn,
      isolate(isIsolated) {
        server.faults.isolate(isIsolated)
        store?.isolate(isIsolated)
      },
    },
  }
}

function boundSettingsOf(config: BrokerConfig, { listeners, httpAddress }: BrokerServer) {
  const hasFreePort = config.listeners.some(({ port }) => port === 0)
  return {
    ...(hasFreePort && { listeners: asSetting(listeners) }),
    ...(httpAddress !== null && { 'klamm.http.listener': httpAddress }),
  }
}

/** A replica that a reassignment adds may be throttled, so nobody waits for it. */
async function laggingPartition({ context }: BrokerServer): Promise<string | undefined> {
  const {
    config: { nodeId },
    controller,
    metadata,
  } = context
  // One that has lost its lease is about to be fenced, which no image may show yet.
  if (!(await controller.catchUp())) return 'any partition, as it has no word from a controller'
  const lags = ({ leader, replicas, isr, adding = [] }: PartitionImage): boolean => {
    const isAwaited = replicas.includes(nodeId) && !adding.includes(nodeId)
    return leader !== NO_LEADER && isAwaited && !isr.includes(nodeId)
  }
  const topic = metadata.image.topics().find(({ partitions }) => partitions.some(lags))
  return topic && partitionName(topic.name, topic.partitions.findIndex(lags))
}

void runService(start)
