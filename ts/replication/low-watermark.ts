import type { MetadataCache } from '../metadata/metadata-cache.js'
import { ErrorCode } from '../protocol/errors.js'
import type { Partition } from './partition.js'
import type { Purgatory } from './purgatory.js'

/** Resolves to NONE once every live replica has deleted the records below `offset` as well. */
export function awaitLowWatermark(
  partition: Partition,
  offset: number,
  timeoutMs: number,
  { metadata, purgatory }: { metadata: MetadataCache; purgatory: Purgatory },
): Promise<number> {
  const { leaderEpoch } = partition
  const outcome = (): number | undefined => {
    if (partition.leaderEpoch !== leaderEpoch) return ErrorCode.NOT_LEADER_OR_FOLLOWER
    const isBehind = partition.tracker?.followers.some(
      ({ id, logStartOffset }) =>
        logStartOffset < offset && metadata.image.brokers.get(id)?.fenced === false,
    )
    return isBehind ? undefined : ErrorCode.NONE
  }
  return new Promise((resolve) => {
    const operation = {
      isReady: () => outcome() !== undefined,
      resume: () => resolve(outcome() ?? ErrorCode.REQUEST_TIMED_OUT),
    }
    if (operation.isReady()) operation.resume()
    else purgatory.park(operation, [partition], timeoutMs)
  })
}
