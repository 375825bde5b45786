import type { GroupRanges } from '../config/group-config.js'
import type { LogFields } from '../logging/logger.js'
import type { MetadataRecord } from '../metadata/records.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'

/** Topics or config resources that one request may change, as in Kafka. */
const MAX_CHANGES_PER_REQUEST = 10_000

/** Names of topics or partitions in one line of the log. */
const MAX_NAMES_PER_NOTICE = 20

/** A line for the controller's log. */
export interface Notice {
  readonly level: 'info' | 'warn'
  readonly fields: LogFields
  readonly message: string
}

/**
 * What the controller makes of one request. The records become one batch, so all of them land or
 * none. A request that is refused whole throws ApiError instead, and changes nothing.
 */
export interface Decision<Response> {
  readonly records: readonly MetadataRecord[]
  readonly response: Response
  /** To be logged once the records are committed. */
  readonly notices?: readonly Notice[]
}

export const UNCHANGED: Decision<null> = { records: [], response: null }

/** All that a decision may use besides the image and the request. */
export interface DecisionContext {
  readonly defaultPartitions: number
  readonly defaultReplicationFactor: number
  readonly maxPartitions: number
  readonly groupRanges: GroupRanges
  readonly randomUuid: () => string
}

export interface Outcome {
  readonly errorCode: number
  readonly errorMessage: string | null
}

/** Decides one part of a request, which fails by itself if it throws ApiError. */
export function outcomeOf(decidePart: () => void): Outcome {
  try {
    decidePart()
    return { errorCode: ErrorCode.NONE, errorMessage: null }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return { errorCode: error.code, errorMessage: error.message }
  }
}

export function checkChangeCount(count: number, what: string): void {
  if (count <= MAX_CHANGES_PER_REQUEST) return
  throw new ApiError(
    ErrorCode.POLICY_VIOLATION,
    `One request changes at most ${MAX_CHANGES_PER_REQUEST} ${what}, and this names ${count}.`,
  )
}

export function sampleOf(names: readonly string[]): string[] {
  return names.slice(0, MAX_NAMES_PER_NOTICE)
}

/** The keys that come more than once. */
export function repeatedIn(keys: readonly string[]): Set<string> {
  const seen = new Set<string>()
  const repeated = new Set<string>()
  for (const key of keys) (seen.has(key) ? repeated : seen).add(key)
  return repeated
}
