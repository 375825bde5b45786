// Waits for what a cluster's serving brokers know, by asking them in turn.
import { partitionName } from './kit/names.js'
import { askAll, type BrokerThread, type Member } from './member.js'
import { DEADLINE_MS, NotYet, poll } from './poll.js'

/** Resolves when every serving broker knows what any of them knows now. */
export async function untilAllKnow(members: readonly Member[]): Promise<void> {
  let offset: number | undefined
  await poll('The brokers did not agree on their metadata', DEADLINE_MS, async () => {
    const answers = await askAll(members, (thread) => thread.calls.call('metadataOffset'))
    const latest = (offset ??= Math.max(...answers.values()))
    const [id, reached] = [...answers].find((answer) => answer[1] < latest) ?? []
    return id === undefined || new NotYet(`Broker ${id} is at offset ${reached} of ${latest}.`)
  })
}

/** Resolves when the broker is in the ISR of each of its partitions that has a leader. */
export async function untilInSync(members: readonly Member[], thread: BrokerThread) {
  // After a pause, its own image may still have it in every ISR.
  await untilAllKnow(members)
  await poll('A broker did not catch up with its leaders', DEADLINE_MS, async () => {
    const partition = await thread.calls.call('laggingPartition')
    return partition === undefined || new NotYet(`It is not in the ISR of ${partition}.`)
  })
  await untilAllKnow(members)
}

/** A broker's image shows it as the leader only once it serves the partition. */
export function agreedLeader(members: readonly Member[], topic: string, index: number) {
  const name = partitionName(topic, index)
  return poll(`No running broker became the leader of ${name}`, DEADLINE_MS, async () => {
    const answers = await askAll(members, (thread) => thread.calls.call('leaderOf', topic, index))
    if (members.every(({ isDown }) => isDown))
      throw new Error('No broker of the cluster is running')
    if (answers.size === 0) return new NotYet('No broker is serving.')
    const [leader, ...others] = new Set(answers.values())
    if (others.length === 0) {
      if (leader === undefined) throw new Error(`The cluster has no ${name}`)
      if (answers.has(leader)) return leader
    }
    const views = [...answers].map(([id, seen = -1]) => {
      return `Broker ${id} names ${seen < 0 ? 'no leader' : `broker ${seen}`}.`
    })
    return new NotYet(views.join(' '))
  })
}
