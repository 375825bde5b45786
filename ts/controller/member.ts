import type { BrokerConfig } from '../config/broker-config.js'
import type { Endpoint } from '../config/listeners.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { RECORD_VERSION } from '../metadata/records.js'
import { staticSettingsOf } from './brokers/register-broker.js'
import type { ControllerClient } from './controller-client.js'
import type { RegisterBrokerRequest } from './messages.js'

export interface Application {
  readonly endpoints: readonly Endpoint[]
  /** The epoch of the last life, if that one synced every log as it ended. */
  readonly previousBrokerEpoch: number | null
  readonly initialUsers?: RegisterBrokerRequest['initialUsers']
}

/** A broker's part in its cluster, from its start to its stop, in this order. */
export interface Member {
  readonly controller: ControllerClient
  readonly isController: boolean
  /** As far as this broker can tell. */
  readonly isFenced: boolean
  /** Answers a message of the controller channel. A lone node has none. */
  readonly serveChannel?: (message: Buffer) => Promise<Buffer>
  /**
   * Registers the broker and publishes the first image. Publishers never see an image from before
   * the registration, whose leader epochs belong to the broker's last life.
   */
  join(publishers: readonly MetadataPublisher[]): Promise<void>
  /** Says that the network serves, and resolves once the broker is unfenced. */
  beginServing(): Promise<void>
  /** Hands this broker's roles to others, as far as that can be done in a bounded time. */
  leave(): Promise<void>
  /** Resolves once nothing more is written to the store. */
  close(): Promise<void>
}

export function registrationRequest(
  config: BrokerConfig,
  life: Application & Pick<RegisterBrokerRequest, 'clusterId' | 'incarnationId' | 'isLone'>,
): RegisterBrokerRequest {
  return {
    ...life,
    brokerId: config.nodeId,
    rack: config.get('broker.rack'),
    maxRecordVersion: RECORD_VERSION,
    ...staticSettingsOf(config),
  }
}
