import type { Outcome } from '../../controller/decision.js'
import { quoted } from '../../logging/printable.js'
import type { EntityQuotas, QuotaEntity } from '../../metadata/client-quotas.js'
import type { MetadataImage } from '../../metadata/image.js'
import { AclOperation } from '../../protocol/acl.js'
import { ApiError, ErrorCode, invalidRequest } from '../../protocol/errors.js'
import { QuotaMatchType } from '../../protocol/field-values.js'
import { DescribeClientQuotasApi } from '../../protocol/generated/apis.js'
import type {
  ComponentData,
  DescribeClientQuotasRequest,
  DescribeClientQuotasResponse,
  EntryData,
} from '../../protocol/generated/describe-client-quotas.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import { respondWhenFresh } from '../fresh-image.js'
import type { ApiHandler } from '../handler.js'

const ANY = Symbol('any name, or the default')

/** What an entity must have: for each type a name, null for the default, or ANY. */
type Filter = Map<keyof QuotaEntity, string | null | typeof ANY>

export const describeClientQuotasHandler: ApiHandler<
  DescribeClientQuotasRequest,
  DescribeClientQuotasResponse
> = {
  api: DescribeClientQuotasApi,
  access: onCluster(AclOperation.DESCRIBE_CONFIGS, (errorCode) => refusal(denial(errorCode))),
  handle: (request, exchange, broker) =>
    respondWhenFresh(exchange, broker, () => describe(request, broker.metadata.image)),
}

function describe(
  { components, strict }: DescribeClientQuotasRequest,
  image: MetadataImage,
): DescribeClientQuotasResponse {
  try {
    const filter = filterOf(components)
    const found = image.clientQuotas.values().filter(({ entity }) => {
      if (strict && Object.keys(entity).length !== filter.size) return false
      return [...filter].every(([type, name]) =>
        name === ANY ? entity[type] !== undefined : entity[type] === name,
      )
    })
    const entries = found.map(entryOf)
    return { throttleTimeMs: 0, errorCode: ErrorCode.NONE, errorMessage: '', entries }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return refusal({ errorCode: error.code, errorMessage: error.message })
  }
}

/** A filter by ip is in order, and finds nothing. */
function filterOf(components: readonly ComponentData[]): Filter {
  const filter: Filter = new Map()
  for (const component of components) {
    const { entityType: type } = component
    if (type === '') throw invalidRequest('The filter has an empty entity type.')
    if (type !== 'user' && type !== 'client-id' && type !== 'ip') {
      throw new ApiError(ErrorCode.UNSUPPORTED_VERSION, `There is no entity type ${quoted(type)}.`)
    }
    if (filter.has(type))
      throw invalidRequest(`The filter has the entity type ${type} more than once.`)
    filter.set(type, wantedName(component))
  }
  if (filter.has('ip') && filter.size > 1) {
    throw invalidRequest('A filter by ip cannot have a user or a client-id too.')
  }
  return filter
}

function wantedName({ matchType, match }: ComponentData): string | null | typeof ANY {
  if (matchType === QuotaMatchType.EXACT) {
    if (match === null) throw invalidRequest('An exact match needs a name.')
    return match
  }
  if (matchType !== QuotaMatchType.DEFAULT && matchType !== QuotaMatchType.ANY) {
    throw invalidRequest(`There is no match type ${matchType}.`)
  }
  if (match !== null) throw invalidRequest('Only an exact match takes a name.')
  return matchType === QuotaMatchType.ANY ? ANY : null
}

function entryOf({ entity, quotas }: EntityQuotas): EntryData {
  return {
    entity: Object.entries(entity).map(([entityType, entityName]) => ({ entityType, entityName })),
    values: Object.entries(quotas).map(([key, value]) => ({ key, value })),
  }
}

function refusal(failure: Outcome): DescribeClientQuotasResponse {
  return { throttleTimeMs: 0, ...failure, entries: null }
}
