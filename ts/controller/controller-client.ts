import type { MetadataLoader } from '../metadata/loader.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type {
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/generated/create-topics.js'
import { failedTopic } from './create-topics.js'
import type {
  ControllerChannel,
  Operation,
  ProducerIdBlock,
  RegisterBrokerRequest,
  RequestOf,
  ResponseOf,
} from './messages.js'

/** How long a committed change may take to show in this broker's image. */
const PUBLISH_TIMEOUT_MS = 60_000

/** A broker's side of the controller channel. */
export class ControllerClient {
  readonly #channel: ControllerChannel
  readonly #loader: Pick<MetadataLoader, 'waitFor'>
  #identity: RequestOf<'allocateProducerIds'> | undefined

  constructor(channel: ControllerChannel, loader: Pick<MetadataLoader, 'waitFor'>) {
    this.#channel = channel
    this.#loader = loader
  }

  /** Later requests carry the broker epoch that this gets. Rejects with ApiError. */
  async registerBroker(request: RegisterBrokerRequest): Promise<void> {
    const { response } = await this.#send('registerBroker', request)
    this.#identity = { brokerId: request.brokerId, brokerEpoch: response.brokerEpoch }
  }

  /** Resolves once the block is stored. Rejects with ApiError. */
  async allocateProducerIds(): Promise<ProducerIdBlock> {
    if (!this.#identity) throw new Error('the broker has not registered')
    return (await this.#send('allocateProducerIds', this.#identity)).response
  }

  /**
   * Resolves once this broker's image holds every topic that the response says was created or
   * exists. A failure of the whole request shows as that error on each topic.
   */
  async createTopics(request: CreateTopicsRequest): Promise<CreateTopicsResponse> {
    try {
      const { offset, response } = await this.#send('createTopics', request)
      if (await this.#loader.waitFor(offset, PUBLISH_TIMEOUT_MS)) return response
      throw new ApiError(
        ErrorCode.REQUEST_TIMED_OUT,
        'The controller has stored its decision, but this broker has not applied it yet.',
      )
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      const topics = request.topics.map(({ name }) => failedTopic(name, error.code, error.message))
      return { throttleTimeMs: 0, topics }
    }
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
