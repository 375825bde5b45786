// Finds the broker that can answer one of the test kit's questions.
import type { BrokerThread, Member } from '../member.js'
import { NotYet } from '../poll.js'
import { elapses } from '../real-time.js'
import type { PartitionLayout } from './broker-topics.js'
import { partitionName } from './names.js'

/** How soon a question goes to another broker, once the one that has it is paused or isolated. */
const WATCH_INTERVAL_MS = 50

type Question<Answer> = (thread: BrokerThread) => Promise<Answer | null>

/** A question that must be carried out only `once` fails if its broker ends before it has answered. */
type Tries = 'once' | 'again'

/** The first answer that is not null. `otherwise` is what a wait has seen if there is none. */
export async function askAny<Answer>(
  members: readonly Member[],
  otherwise: string,
  question: Question<Answer>,
  tries: Tries = 'again',
): Promise<Answer | NotYet> {
  // Nothing would come of waiting.
  if (members.every(({ isDown }) => isDown)) throw new Error('No broker is running.')
  for (const member of members) {
    const { serving } = member
    if (serving === undefined) continue
    const asked = question(serving).catch((error: unknown) => {
      if (serving.isEnding && tries === 'again') return null
      throw error
    })
    if (tries === 'again' && (await isLeftOpen(asked, member, serving))) continue
    const answer = await asked
    if (answer !== null) return answer
  }
  return new NotYet(members.some(({ serving }) => serving) ? otherwise : 'No broker is serving.')
}

/** Whether the broker has ceased to serve before it has answered. */
async function isLeftOpen(asked: Promise<unknown>, member: Member, thread: BrokerThread) {
  while (await elapses(WATCH_INTERVAL_MS, asked)) if (member.serving !== thread) return true
  return false
}

/** For a missing topic, a sentence that says so. */
export function layoutOf(
  members: readonly Member[],
  topic: string,
  mayCreate = false,
): Promise<PartitionLayout[] | string | NotYet> {
  return askAny(members, 'No broker has answered.', ({ calls }) => {
    return calls.call('layoutOf', topic, mayCreate)
  })
}

export function askLeader<Answer>(
  members: readonly Member[],
  topic: string,
  index: number,
  question: Question<Answer>,
  tries?: Tries,
): Promise<Answer | NotYet> {
  return askAny(members, `No serving broker leads ${partitionName(topic, index)}.`, question, tries)
}
