import { brokersOn, controllerOn } from '../metadata/endpoints.js'
import { NO_CONTROLLER } from '../metadata/image.js'
import { OPERATIONS_OMITTED } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { DescribeClusterApi } from '../protocol/generated/apis.js'
import type {
  DescribeClusterRequest,
  DescribeClusterResponse,
} from '../protocol/generated/describe-cluster.js'
import { Caller } from './access/caller.js'
import type { ApiHandler } from './handler.js'

/** From version 1 a client says which kind of node it means to reach (KIP-919). */
const EndpointType = { BROKER: 1, CONTROLLER: 2 }

export const describeClusterHandler: ApiHandler<DescribeClusterRequest, DescribeClusterResponse> = {
  api: DescribeClusterApi,
  access: 'loggedIn',
  handle(request, exchange, broker) {
    const { config } = broker
    const { image } = broker.metadata
    if (request.endpointType !== EndpointType.BROKER) {
      return exchange.respond(wrongEndpointType(request.endpointType))
    }
    const { listenerName } = exchange.connection
    return exchange.respond({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      errorMessage: null,
      endpointType: EndpointType.BROKER,
      clusterId: image.clusterId,
      controllerId: controllerOn(image, listenerName, config.nodeId),
      brokers: brokersOn(image, listenerName, request.includeFencedBrokers).map(
        ({ id, host, port, rack, fenced }) => ({
          brokerId: id,
          host,
          port,
          rack,
          isFenced: fenced,
        }),
      ),
      clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
        ? new Caller(exchange, broker).clusterOperations()
        : OPERATIONS_OMITTED,
    })
  },
}

function wrongEndpointType(endpointType: number): DescribeClusterResponse {
  const wantsController = endpointType === EndpointType.CONTROLLER
  return {
    throttleTimeMs: 0,
    errorCode: wantsController
      ? ErrorCode.MISMATCHED_ENDPOINT_TYPE
      : ErrorCode.UNSUPPORTED_ENDPOINT_TYPE,
    errorMessage: wantsController
      ? 'This is a broker, not a controller endpoint: name it in bootstrap.servers.'
      : `There is no endpoint type ${endpointType}.`,
    endpointType: EndpointType.BROKER,
    clusterId: '',
    controllerId: NO_CONTROLLER,
    brokers: [],
    clusterAuthorizedOperations: OPERATIONS_OMITTED,
  }
}
