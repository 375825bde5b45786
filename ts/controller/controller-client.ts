import type { MetadataLoader } from '../metadata/loader.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { randomUuid } from '../protocol/uuid.js'
import { shared } from '../time/waiting.js'
import { failedTopic } from './create-topics.js'
import { failedElections, failedReassignments } from './failed-requests.js'
import type {
  ControllerChannel,
  ControllerReply,
  Identity,
  Operation,
  ProducerIdBlock,
  RegisterBrokerRequest,
  RequestOf,
  ResponseOf,
} from './messages.js'

/** How long a committed change may take to show in this broker's image. */
const PUBLISH_TIMEOUT_MS = 60_000

/**
 * Clients resend a request by themselves after these. If the first had landed, they would then be
 * told that their new topic exists already, or that the one which they deleted never did.
 */
const LOST_REPLY_ERRORS = new Set<number>([ErrorCode.NETWORK_EXCEPTION, ErrorCode.NOT_CONTROLLER])

type Loader = Pick<MetadataLoader, 'waitFor' | 'waitForEnd'>

/** A broker's side of the controller channel. */
export class ControllerClient {
  readonly #channel: ControllerChannel
  readonly #loader: Loader
  #identity: Identity | undefined

  constructor(channel: ControllerChannel, loader: Loader) {
    this.#channel = channel
    this.#loader = loader
  }

  /** Undefined until the broker has registered. */
  get identity(): Identity | undefined {
    return this.#identity
  }

  /**
   * Never rejects, and does not wait for this broker's image. After REQUEST_TIMED_OUT,
   * NETWORK_EXCEPTION, NOT_CONTROLLER or KAFKA_STORAGE_ERROR the request may or may not take effect.
   */
  ask<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<ControllerReply<ResponseOf<Name>>> {
    return this.#channel.send(operation, request)
  }

  /** Later requests carry the broker epoch that this gets. Rejects with ApiError. */
  async registerBroker(request: RegisterBrokerRequest): Promise<void> {
    const { response } = await this.#send('registerBroker', request)
    this.#identity = { brokerId: request.brokerId, brokerEpoch: response.brokerEpoch }
  }

  /** Resolves once the block is stored. Rejects with ApiError. */
  async allocateProducerIds(minId?: number): Promise<ProducerIdBlock> {
    if (!this.#identity) throw new Error('the broker has not registered')
    return (await this.#send('allocateProducerIds', { ...this.#identity, minId })).response
  }

  /**
   * Resolves to true once this broker's image holds all that was decided before the call, or to
   * false if that has failed. However many call, one request is under way at a time.
   */
  readonly catchUp = shared(async () => {
    const reply = await this.ask('sync', null)
    return reply.ok && this.#loader.waitFor(reply.offset, PUBLISH_TIMEOUT_MS)
  })

  /** As `catchUp`, but it asks the store, so a controller that was deposed unawares cannot mislead it. */
  readonly catchUpWithStore = shared(() => this.#loader.waitForEnd(PUBLISH_TIMEOUT_MS))

  /** A client that sends nothing, and answers each request as one that is worth repeating. */
  refusingAll(errorMessage: string): ControllerClient {
    const refusal = { ok: false, errorCode: ErrorCode.REQUEST_TIMED_OUT, errorMessage } as const
    return new ControllerClient({ send: () => Promise.resolve(refusal) }, this.#loader)
  }

  createTopics(request: RequestOf<'createTopics'>): Promise<ResponseOf<'createTopics'>> {
    const topics = request.topics.map((topic) => ({ ...topic, proposedId: randomUuid() }))
    return this.forward('createTopics', { ...request, topics }, ({ errorCode, errorMessage }) => ({
      throttleTimeMs: 0,
      topics: request.topics.map(({ name }) => failedTopic(name, errorCode, errorMessage)),
    }))
  }

  createPartitions(
    request: RequestOf<'createPartitions'>,
  ): Promise<ResponseOf<'createPartitions'>> {
    return this.forward('createPartitions', request, (failure) => ({
      throttleTimeMs: 0,
      results: request.topics.map(({ name }) => ({ name, ...failure })),
    }))
  }

  deleteTopics(topics: RequestOf<'deleteTopics'>): Promise<ResponseOf<'deleteTopics'>> {
    return this.forward('deleteTopics', topics, (failure) =>
      topics.map((topic) => ({ ...topic, ...failure })),
    )
  }

  alterConfigs(request: RequestOf<'alterConfigs'>): Promise<ResponseOf<'alterConfigs'>> {
    return this.forward('alterConfigs', request, (failure) => ({
      throttleTimeMs: 0,
      responses: request.resources.map(({ resourceType, resourceName }) => ({
        resourceType,
        resourceName,
        ...failure,
      })),
    }))
  }

  electLeaders(request: RequestOf<'electLeaders'>): Promise<ResponseOf<'electLeaders'>> {
    return this.forward('electLeaders', request, (failure) => failedElections(request, failure))
  }

  alterPartitionReassignments(
    request: RequestOf<'alterPartitionReassignments'>,
  ): Promise<ResponseOf<'alterPartitionReassignments'>> {
    return this.forward('alterPartitionReassignments', request, (failure) =>
      failedReassignments(request, failure),
    )
  }

  unregisterBroker(
    request: RequestOf<'unregisterBroker'>,
  ): Promise<ResponseOf<'unregisterBroker'>> {
    return this.forward('unregisterBroker', request, (failure) => ({
      throttleTimeMs: 0,
      ...failure,
    }))
  }

  /**
   * Passes on a client's request, and resolves once this broker's image holds all that the response
   * rests on. For a failure of the whole request, `refuse` puts that error on each of its parts.
   */
  async forward<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
    refuse: (failure: { errorCode: number; errorMessage: string }) => ResponseOf<Name>,
  ): Promise<ResponseOf<Name>> {
    const reply = await this.#channel.send(operation, request)
    if (!reply.ok && LOST_REPLY_ERRORS.has(reply.errorCode)) {
      return refuse({
        errorCode: ErrorCode.REQUEST_TIMED_OUT,
        errorMessage: `The controller did not answer, so the change may or may not be stored: ${reply.errorMessage}`,
      })
    }
    if (!reply.ok) return refuse({ errorCode: reply.errorCode, errorMessage: reply.errorMessage })
    if (await this.#loader.waitFor(reply.offset, PUBLISH_TIMEOUT_MS)) return reply.response
    return refuse({
      errorCode: ErrorCode.REQUEST_TIMED_OUT,
      errorMessage:
        'The controller has stored its decision, but this broker has not applied it yet.',
    })
  }

  async #send<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<{ offset: number; response: ResponseOf<Name> }> {
    const reply = await this.#channel.send(operation, request)
    if (!reply.ok) throw new ApiError(reply.errorCode, reply.errorMessage)
    return reply
  }
}
