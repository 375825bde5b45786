import type { MetadataRecord } from '../metadata/records.js'

/**
 * What the controller makes of one request. The records become one batch, so all of them land or
 * none. A request that is refused whole throws ApiError instead, and changes nothing.
 */
export interface Decision<Response> {
  readonly records: readonly MetadataRecord[]
  readonly response: Response
}

/** All that a decision may use besides the image and the request. */
export interface DecisionContext {
  readonly defaultPartitions: number
  readonly defaultReplicationFactor: number
  readonly randomUuid: () => string
}
