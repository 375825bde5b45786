import { isResourceType, ResourceType } from '../../config/setting.js'
import type { MetadataImage } from '../../metadata/image.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ListConfigResourcesApi } from '../../protocol/generated/apis.js'
import type {
  ListConfigResourcesRequest,
  ListConfigResourcesResponse,
} from '../../protocol/generated/list-config-resources.js'
import { onCluster } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'

/** Version 0 lists client metrics subscriptions alone; version 1 any types (KIP-1142). */
export const listConfigResourcesHandler: ApiHandler<
  ListConfigResourcesRequest,
  ListConfigResourcesResponse
> = {
  api: ListConfigResourcesApi,
  access: onCluster(AclOperation.DESCRIBE_CONFIGS, (errorCode) => ({
    throttleTimeMs: 0,
    errorCode,
    configResources: [],
  })),
  handle({ resourceTypes }, exchange, { metadata }) {
    const respond = (errorCode: number, types: readonly number[]) => {
      const configResources = [...new Set(types)].flatMap((resourceType) =>
        namesOf(resourceType, metadata.image).map((resourceName) => ({
          resourceName,
          resourceType,
        })),
      )
      exchange.respond({ throttleTimeMs: 0, errorCode, configResources })
    }
    if (exchange.version === 0) return respond(ErrorCode.NONE, [ResourceType.CLIENT_METRICS])
    if (!resourceTypes.every(isResourceType)) return respond(ErrorCode.UNSUPPORTED_VERSION, [])
    return respond(
      ErrorCode.NONE,
      resourceTypes.length > 0 ? resourceTypes : Object.values(ResourceType),
    )
  },
}

/** A group is listed only while it has settings. So is a subscription, and here none has. */
function namesOf(type: number, image: MetadataImage): string[] {
  if (type === ResourceType.TOPIC) return image.topics().map(({ name }) => name)
  if (type === ResourceType.GROUP) return image.groupConfigs.values().map(({ groupId }) => groupId)
  const isOfBroker = type === ResourceType.BROKER || type === ResourceType.BROKER_LOGGER
  return isOfBroker ? Array.from(image.brokers.keys(), String) : []
}
