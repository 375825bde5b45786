import type { BrokerConfig } from '../../config/broker-config.js'
import { endpointOf } from '../../metadata/endpoints.js'
import type { MetadataCache } from '../../metadata/metadata-cache.js'
import type { Peer, Peers } from '../../native/peers.js'
import type { Api, DeepPartial } from '../../protocol/api.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { Clock, Timer } from '../../time/clock.js'

export interface BrokerRequestsOptions {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly metadata: MetadataCache
  readonly peers: Pick<Peers, 'connect'>
}

interface Link {
  readonly nodeId: number
  /** Each start of a broker has another, and may have another address. */
  readonly brokerEpoch: number | undefined
  readonly peer: Peer
  inFlight: { readonly reject: (error: ApiError) => void; readonly timer: Timer } | undefined
}

/**
 * Sends requests to other brokers, over the inter-broker listener. A broker serves a connection one
 * request at a time, so each request in flight has its own: the caller must limit how many there are.
 */
export class BrokerRequests {
  private readonly links = new Set<Link>()
  private isClosed = false

  constructor(private readonly options: BrokerRequestsOptions) {}

  /** Rejects with NETWORK_EXCEPTION, after which the request may or may not have been served. */
  send<Request, Response>(
    nodeId: number,
    api: Api<Request, Response>,
    version: number,
    request: DeepPartial<Request>,
    timeoutMs: number,
  ): Promise<Response> {
    return new Promise((resolve, reject) => {
      const link = this.idleLink(nodeId) ?? this.dial(nodeId)
      link.peer.send(api, version, request, (response) => {
        timer.cancel()
        link.inFlight = undefined
        resolve(response)
      })
      const timer = this.options.clock.after(timeoutMs, () =>
        this.drop(link, `no answer came in ${timeoutMs} ms`),
      )
      link.inFlight = { reject, timer }
    })
  }

  /** Fails what is in flight to a broker, without waiting for its timeout. */
  disconnect(nodeId: number, cause: string): void {
    for (const link of this.links) if (link.nodeId === nodeId) this.drop(link, cause)
  }

  close(): void {
    this.isClosed = true
    for (const link of this.links) this.drop(link, 'this broker is stopping')
  }

  private idleLink(nodeId: number): Link | undefined {
    const brokerEpoch = this.options.metadata.image.brokers.get(nodeId)?.epoch
    for (const link of this.links) {
      if (link.nodeId !== nodeId || link.inFlight !== undefined) continue
      if (link.brokerEpoch === brokerEpoch) return link
      this.drop(link, 'it has started again')
    }
    return undefined
  }

  private dial(nodeId: number): Link {
    if (this.isClosed) throw unreachable(nodeId, 'this broker is stopping')
    const { config, metadata, peers } = this.options
    const endpoint = endpointOf(metadata.image, nodeId, config.interBrokerListenerName)
    if (endpoint === undefined) throw unreachable(nodeId, 'it is fenced, or lacks the listener')
    const link: Link = {
      nodeId,
      brokerEpoch: metadata.image.brokers.get(nodeId)?.epoch,
      peer: peers.connect(endpoint.host, endpoint.port, {
        onClose: ({ message }) => this.drop(link, message),
      }),
      inFlight: undefined,
    }
    this.links.add(link)
    return link
  }

  private drop(link: Link, cause: string): void {
    this.links.delete(link)
    link.peer.close()
    link.inFlight?.timer.cancel()
    link.inFlight?.reject(unreachable(link.nodeId, cause))
  }
}

function unreachable(nodeId: number, cause: string): ApiError {
  return new ApiError(ErrorCode.NETWORK_EXCEPTION, `Broker ${nodeId} is out of reach: ${cause}.`)
}
