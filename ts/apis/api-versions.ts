import { MAX_TRANSACTION_VERSION } from '../config/transaction-settings.js'
import type { Api } from '../protocol/api.js'
import { ErrorCode } from '../protocol/errors.js'
import type {
  ApiVersion,
  ApiVersionsRequest,
  ApiVersionsResponse,
} from '../protocol/generated/api-versions.js'
import { ApiVersionsApi, ProduceApi } from '../protocol/generated/apis.js'
import type { ApiHandler, BrokerContext } from './handler.js'

const FIRST_VERSION_WITH_SOFTWARE = 3
/** Clients that ask in an earlier version fail on a feature whose lowest level is 0. */
const FIRST_VERSION_WITH_LEVEL_0 = 4
const TRANSACTION_FEATURE = 'transaction.version'
const ANY_NODE = -1
const SOFTWARE_PATTERN = /^[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?$/

type AnyApi = Api<unknown, unknown>

/** Sent in the layout of version 0 to a client that asks in a version that is too new. */
export const UNSUPPORTED_API_VERSIONS: ApiVersionsResponse = {
  errorCode: ErrorCode.UNSUPPORTED_VERSION,
  apiKeys: [rangeOf(ApiVersionsApi)],
  throttleTimeMs: 0,
}

/** Advertises `others` and itself. */
export function apiVersionsHandler(
  others: readonly AnyApi[],
): ApiHandler<ApiVersionsRequest, ApiVersionsResponse> {
  const apiKeys = [...others, ApiVersionsApi].map(rangeOf).toSorted((a, b) => a.apiKey - b.apiKey)
  return {
    api: ApiVersionsApi,
    access: 'beforeLogin',

    handle(request, exchange, broker) {
      const errorCode = check(request, exchange.version, broker)
      exchange.respond({
        errorCode,
        apiKeys: errorCode === ErrorCode.NONE ? apiKeys : [],
        throttleTimeMs: 0,
        ...(errorCode === ErrorCode.NONE && featuresOf(exchange.version, broker)),
      })
    },
  }
}

function check(request: ApiVersionsRequest, version: number, broker: BrokerContext): number {
  const { clientSoftwareName, clientSoftwareVersion, clusterId, nodeId } = request
  const namesSoftware =
    SOFTWARE_PATTERN.test(clientSoftwareName) && SOFTWARE_PATTERN.test(clientSoftwareVersion)
  if (version >= FIRST_VERSION_WITH_SOFTWARE && !namesSoftware) return ErrorCode.INVALID_REQUEST
  // From version 5 a client may say whom it meant to reach, since addresses get reused.
  if ((clusterId === null) !== (nodeId === ANY_NODE)) return ErrorCode.INVALID_REQUEST
  if (clusterId === null) return ErrorCode.NONE
  const isThisBroker =
    clusterId === broker.metadata.image.clusterId && nodeId === broker.config.nodeId
  return isThisBroker ? ErrorCode.NONE : ErrorCode.REBOOTSTRAP_REQUIRED
}

function featuresOf(
  version: number,
  { config, metadata }: BrokerContext,
): Partial<ApiVersionsResponse> {
  const name = TRANSACTION_FEATURE
  const level = config.get('klamm.transaction.version')
  const supported = { name, minVersion: 0, maxVersion: MAX_TRANSACTION_VERSION }
  return {
    supportedFeatures: version >= FIRST_VERSION_WITH_LEVEL_0 ? [supported] : [],
    // A client takes new levels only with a higher epoch, and a broker's restart raises this one.
    finalizedFeaturesEpoch: metadata.image.offset,
    finalizedFeatures: level > 0 ? [{ name, minVersionLevel: level, maxVersionLevel: level }] : [],
  }
}

function rangeOf({ key, minVersion, maxVersion }: AnyApi): ApiVersion {
  // Like Kafka: librdkafka before 2.11.1 compresses only if it sees Produce version 0.
  return { apiKey: key, minVersion: key === ProduceApi.key ? 0 : minVersion, maxVersion }
}
