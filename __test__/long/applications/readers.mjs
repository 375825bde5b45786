// Results are read by kcat, which shares no code with Klamm or with the applications.

import { execFile, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'

import { linesOf } from '../../support/record-lines.mjs'

function argumentsFor(cluster, topic, isolation = 'read_committed') {
  const settings = [
    `isolation.level=${isolation}`,
    'auto.offset.reset=error',
    'reconnect.backoff.max.ms=500',
    'topic.metadata.refresh.interval.ms=1000',
  ]
  const where = ['-b', cluster.bootstrapServers.join(), '-t', topic, '-o', 'beginning']
  return ['-Cq', '-K', ' ', ...where, ...settings.flatMap((setting) => ['-X', setting])]
}

/** Every record that the topic shows now, as a line of its key and value. */
export async function readLines(cluster, topic, isolation) {
  const args = ['-e', ...argumentsFor(cluster, topic, isolation)]
  const { stdout } = await promisify(execFile)('kcat', args, { maxBuffer: Infinity })
  return linesOf(stdout)
}

/** A list of such lines that grows as transactions commit, through whatever faults come. */
export function followLines(t, cluster, topic) {
  const args = ['-uE', ...argumentsFor(cluster, topic)]
  const kcat = spawn('kcat', args, { stdio: ['ignore', 'pipe', 'ignore'] })
  t.teardown(() => kcat.kill('SIGKILL'))
  const lines = []
  createInterface(kcat.stdout).on('line', (line) => lines.push(line))
  return lines
}

/** Each key's last value. Throws unless its values count 1, 2, 3 with no gap and no repeat. */
export function countsIn(lines) {
  const counts = {}
  for (const line of lines) {
    const [key, value] = line.split(' ')
    const expected = (counts[key] ?? 0) + 1
    if (Number(value) !== expected) throw new Error(`"${key}" has ${value} in place of ${expected}`)
    counts[key] = expected
  }
  return counts
}
