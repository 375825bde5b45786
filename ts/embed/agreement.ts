// Waits for what a cluster's running brokers know, by asking them in turn.
import { quoted } from '../logging/printable.js'
import type { BrokerThread, Member } from './member.js'
import { elapses } from './real-time.js'

/** Far beyond a failover, even one that waits for a session to time out. */
const DEADLINE_MS = 30_000
const POLL_INTERVAL_MS = 10

/** Resolves when every running broker knows what this one knows now. */
export async function untilAllKnow(members: readonly Member[], source: BrokerThread) {
  const offset = await source.calls.call('metadataOffset')
  await poll(`The brokers did not agree on their metadata`, async () => {
    const answers = await askAll(members, (thread) => thread.calls.call('metadataOffset'))
    return [...answers.values()].every((reached) => reached >= offset) || undefined
  })
}

/** Resolves when the broker is in the ISR of each of its partitions that has a leader. */
export async function untilInSync(members: readonly Member[], thread: BrokerThread) {
  await poll('A broker has started, but did not catch up with its leaders', async () => {
    return (await thread.calls.call('isInSync')) || undefined
  })
  await untilAllKnow(members, thread)
}

/** A broker's image shows it as the leader only once it serves the partition. */
export function agreedLeader(members: readonly Member[], topic: string, index: number) {
  const name = `partition ${index} of ${quoted(topic)}`
  return poll(`No running broker became the leader of ${name}`, async () => {
    const answers = await askAll(members, (thread) => thread.calls.call('leaderOf', topic, index))
    if (answers.size === 0) throw new Error('No broker of the cluster is running')
    const [leader, ...others] = new Set(answers.values())
    if (others.length > 0) return undefined
    if (leader === undefined) throw new Error(`The cluster has no ${name}`)
    return answers.has(leader) ? leader : undefined
  })
}

/** By broker id. A broker that ends meanwhile is left out. */
async function askAll<Answer>(
  members: readonly Member[],
  ask: (thread: BrokerThread) => Promise<Answer>,
): Promise<Map<number, Answer>> {
  const answers = await Promise.allSettled(
    members.map(async ({ serving }) => serving && { serving, value: await ask(serving) }),
  )
  return new Map(
    members.flatMap(({ id, serving }, at) => {
      const answer = answers[at]
      const given = answer?.status === 'fulfilled' ? answer.value : undefined
      return given !== undefined && given.serving === serving ? [[id, given.value] as const] : []
    }),
  )
}

async function poll<Value>(problem: string, look: () => Promise<Value | undefined>) {
  const overdue = new AbortController()
  const found = (async () => {
    for (;;) {
      const value = await look()
      if (value !== undefined) return value
      await elapses(POLL_INTERVAL_MS)
      overdue.signal.throwIfAborted()
    }
  })()
  if (!(await elapses(DEADLINE_MS, found))) return found
  overdue.abort()
  throw new Error(`${problem} within ${DEADLINE_MS / 1000} s`)
}
