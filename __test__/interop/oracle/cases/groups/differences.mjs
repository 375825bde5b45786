import { objectsIn } from '../../conversation.mjs'
import { INVALID_REQUEST } from '../../differences.mjs'

const PROMPT_INTERVAL_MS = 250
const MAX_ANSWERS_PER_GROUP = 4

export const PROMPT_HEARTBEAT = {
  name: 'Heartbeat interval during a rebalance',
  /** In these cases a member waits for partitions exactly while it has none. */
  adapt(entry, transcript) {
    const { api, answer } = entry
    if (api !== 'ConsumerGroupHeartbeat' || answer.memberEpoch <= 0) return
    const { assignment } = transcript
      .slice(0, transcript.indexOf(entry) + 1)
      .map((earlier) => earlier.answer)
      .findLast((earlier) => earlier.memberId === answer.memberId && earlier.assignment)
    if (assignment.topicPartitions.length === 0) answer.heartbeatIntervalMs = PROMPT_INTERVAL_MS
  },
}

export const REPEATED_GROUP = {
  name: 'A group many times in one request',
  /** The case names one group only. */
  adapt: ({ answer }) => answer.groups?.splice(MAX_ANSWERS_PER_GROUP),
}

export const COMMIT_TOO_LARGE = {
  name: INVALID_REQUEST.name,
  adapt({ api, answer }) {
    if (api !== 'OffsetCommit') return
    for (const object of objectsIn(answer)) object.errorCode &&= 'INVALID_COMMIT_OFFSET_SIZE'
  },
}

export const STATIC_REJOIN = {
  name: 'A static member that joins twice',
  /** The case does nothing but join. */
  adapt: (entry, transcript) => (entry.answer = transcript[0].answer),
}
