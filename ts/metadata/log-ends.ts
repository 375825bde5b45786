import { NO_LEADER, type PartitionImage } from './image.js'

/** What a replica reports that cannot read its log. It is never elected on that report. */
export const DAMAGED_END_OFFSET = -1

/** In one report. A log that has written in more epochs since another's end counts as its sequel. */
export const MAX_EPOCH_STARTS = 8

/**
 * Whether this broker should tell the controller where its log ends. All replicas of a leaderless
 * partition do, so that an unclean election, should it come to one, finds the longest log.
 */
export function awaitsLogEnd(
  { leader, replicas, logEnds }: PartitionImage,
  brokerId: number,
): boolean {
  if (leader !== NO_LEADER || replicas.length === 1 || !replicas.includes(brokerId)) return false
  return !logEnds?.some((report) => report.brokerId === brokerId)
}
