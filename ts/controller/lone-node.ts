import { BoundedLogger } from '../logging/bounded-logger.js'
import type { MetadataLoader } from '../metadata/loader.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { ControllerClient } from './controller-client.js'
import { Controller, decisionContextOf } from './controller.js'
import { localChannel } from './local-channel.js'
import { type Application, type Member, registrationRequest } from './member.js'
import type { Services } from './runtime/services.js'

/** A broker that is its own controller for good, so it dials nobody. */
export async function loneNode(
  { config, clock, logger, store, randomUuid, onFailure }: Services,
  loader: MetadataLoader,
  application: Application,
): Promise<Member> {
  const brokerId = config.nodeId
  await store.registerBroker(brokerId, application.endpoints)
  const controllerEpoch = await store.elect({ brokerId, host: '', port: 0 })
  if (controllerEpoch === undefined) throw new Error('a lone node lost the election')
  const active = new Controller({
    store,
    brokerId,
    controllerEpoch,
    loaded: loader.loaded,
    context: decisionContextOf(config, randomUuid),
    logger,
    boundedLogger: new BoundedLogger(logger, clock),
    onFailure,
  })
  const controller = new ControllerClient(localChannel(active), loader)
  return {
    controller,
    isController: true,
    isFenced: false,
    async join(publishers: readonly MetadataPublisher[]) {
      const life = { clusterId: store.clusterId, incarnationId: randomUuid(), isLone: true }
      await controller.registerBroker(registrationRequest(config, { ...application, ...life }))
      await loader.start(publishers)
    },
    beginServing: () => Promise.resolve(),
    leave: () => Promise.resolve(),
    close: () => active.close(),
  }
}
