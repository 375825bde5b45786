// Which of a leaderless partition's logs is the likeliest to hold every committed record.
import type { LogEnd } from '../../metadata/image.js'
import type { BrokerIds } from './draft.js'

/** Positive if the first is the better log. A replica that has not reported comes last. */
export type LogOrder = (a: LogEnd | undefined, b: LogEnd | undefined) => number

/**
 * By last epoch and then end offset, once two kinds of log have been put behind the others.
 *
 * A log that was emptied has no epoch, but starts at a committed offset, so any that ends below
 * that is behind it. And a later epoch proves nothing by itself: its leader may have died with a
 * tail that nobody fetched, and the next have committed older records in those places without
 * writing any. The best of the replicas that were complete to the last has no such tail below
 * anything committed, so only a log that holds all of that one's can be better.
 */
export function logOrderOf(reports: readonly LogEnd[], lastComplete: BrokerIds): LogOrder {
  const witnesses = reports.filter(({ brokerId }) => lastComplete.includes(brokerId))
  // Any other replica's offset may be from before an unclean election.
  const emptied = (witnesses.every(isEmpty) ? reports : witnesses).filter(isEmpty)
  const committedOffset = Math.max(0, ...emptied.map(({ endOffset }) => endOffset))
  const reaches = ({ endOffset }: LogEnd) => endOffset >= committedOffset
  const witness = witnesses.filter(reaches).toSorted(compareEnds).at(-1)
  const gradeOf = (report: LogEnd) =>
    reaches(report) ? 1 + Number(witness === undefined || holdsAllOf(report, witness)) : 0
  return (a, b) => {
    if (!a || !b) return Number(a !== undefined) - Number(b !== undefined)
    return gradeOf(a) - gradeOf(b) || compareEnds(a, b)
  }
}

function isEmpty({ lastEpoch }: LogEnd): boolean {
  return lastEpoch < 0
}

function compareEnds(a: LogEnd, b: LogEnd): number {
  return a.lastEpoch - b.lastEpoch || a.endOffset - b.endOffset
}

/** Two logs with the same epoch at one offset agree up to there. What is deleted was committed. */
function holdsAllOf(log: LogEnd, other: LogEnd): boolean {
  if (log.endOffset < other.endOffset) return false
  if (isEmpty(other)) return true
  const start = log.epochStarts?.find(([, offset]) => offset < other.endOffset)
  return start === undefined || start[0] === other.lastEpoch
}
