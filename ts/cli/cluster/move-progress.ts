import type { MoveProgress } from '../../client/cluster/carry-out.js'
import { counted, formatBytes, Progress } from '../output.js'

/** Several polls, since a throttled follower fetches in bursts. */
const RATE_WINDOW_MS = 30_000
const RATE_WINDOW_MS_MIN = 3000

export const IF_MOVES_INTERRUPTED =
  'Copying that has begun goes on, under its throttle. ' +
  'Run the command again to wait for it and to lift the throttle.'

/** Gives a listener that keeps one line of progress up to date. */
export function showMoveProgress(): (progress: MoveProgress) => void {
  const line = new Progress()
  const describe = progressDescriber()
  return (progress) => line.show(describe(progress, performance.now()))
}

/** It remembers earlier reports, to estimate the time that is left. */
export function progressDescriber(): (progress: MoveProgress, nowMs: number) => string {
  let samples: { atMs: number; bytesLeft: number }[] = []
  return ({ total, done, bytesLeft, stalledBy }, nowMs) => {
    const inSync = `${done} of ${counted(total, 'partition')} in sync`
    if (done === total) return inSync
    if (stalledBy.length > 0) return `${inSync}, broker ${stalledBy.join(', ')} does not answer`
    samples = samples.filter(({ atMs }) => nowMs - atMs <= RATE_WINDOW_MS)
    const [oldest = { atMs: nowMs, bytesLeft }] = samples
    samples.push({ atMs: nowMs, bytesLeft })
    const [spanMs, gainedBytes] = [nowMs - oldest.atMs, oldest.bytesLeft - bytesLeft]
    const left = `${inSync}, ${formatBytes(bytesLeft)} to copy`
    if (spanMs < RATE_WINDOW_MS_MIN || gainedBytes <= 0) return left
    const bytesPerSecond = (gainedBytes / spanMs) * 1000
    return `${left} at ${formatBytes(bytesPerSecond)}/s, about ${roughly(bytesLeft / bytesPerSecond)}`
  }
}

function roughly(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`
}
