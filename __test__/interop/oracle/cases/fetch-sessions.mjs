import { FetchApi } from '#dist/protocol/generated/apis.js'

import { NO_EMPTY_SESSION } from '../differences.mjs'
import { fetchTopic, recordsAt, UNKNOWN_ID } from '../requests.mjs'

const BATCH = { records: recordsAt(0, 1, 2) }
const [OPEN, CLOSE] = [0, -1]

/** A case that starts with a session on partitions 0 and 1 of a topic that has three. */
function inSession(title, steps, rest) {
  return {
    title,
    versions: '7+',
    ...rest,
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 3 })
      const topics = [fetchTopic(topic, [{ partition: 0 }, { partition: 1 }])]
      const { sessionId } = await broker.ask(FetchApi, version, { sessionEpoch: OPEN, topics })
      const fetch = (sessionEpoch, partitions, fields) =>
        broker.ask(FetchApi, version, {
          sessionId,
          sessionEpoch,
          topics: partitions ? [fetchTopic(topic, partitions)] : [],
          ...fields,
        })
      const append = (partition) => broker.append(topic, BATCH, partition)
      await steps({ broker, version, topic, sessionId, fetch, append })
    },
  }
}

export const sessionCases = [
  inSession('sends only the partitions of a session that have news', async ({ fetch, append }) => {
    await fetch(1)
    await append(1)
    await fetch(2)
    await fetch(3)
    await fetch(4, [{ partition: 1, fetchOffset: 3 }])
  }),
  inSession('adds partitions to a session and forgets others', async ({ topic, fetch, append }) => {
    await fetch(1, [{ partition: 2 }])
    for (const partition of [0, 1, 2]) await append(partition)
    const forgottenTopicsData = [{ topic: topic.name, topicId: topic.id, partitions: [1, 7] }]
    await fetch(2, undefined, { forgottenTopicsData })
  }),
  inSession('takes turns among the partitions of a session', async ({ fetch, append }) => {
    for (const partition of [0, 1]) await append(partition)
    for (const epoch of [1, 2, 3]) await fetch(epoch, undefined, { maxBytes: 1 })
  }),
  inSession(
    'repeats an error in a session, and reports its end',
    async ({ fetch }) => {
      await fetch(1, [{ partition: 0, fetchOffset: 5 }, { partition: 9 }])
      await fetch(2)
      await fetch(3, [{ partition: 0, fetchOffset: 0 }])
    },
    { errors: ['OFFSET_OUT_OF_RANGE', 'UNKNOWN_TOPIC_OR_PARTITION'] },
  ),
  inSession(
    'keeps an unknown topic in a session',
    async ({ broker, fetch }) => {
      await fetch(1, undefined, {
        topics: [fetchTopic({ name: broker.name('missing'), id: UNKNOWN_ID })],
      })
      await fetch(2)
    },
    { errors: ['UNKNOWN_TOPIC_ID', 'UNKNOWN_TOPIC_OR_PARTITION'] },
  ),
  inSession(
    'refuses a wrong session epoch, and keeps the session',
    async ({ fetch }) => {
      for (const epoch of [2, -2, 1, 1, 2]) await fetch(epoch)
    },
    { errors: ['INVALID_FETCH_SESSION_EPOCH'] },
  ),
  inSession(
    'closes a session on request',
    async ({ fetch }) => {
      await fetch(CLOSE, [{ partition: 2 }])
      await fetch(1)
      await fetch(1, [{}], { sessionId: 0 })
    },
    { errors: ['FETCH_SESSION_ID_NOT_FOUND'] },
  ),
  inSession(
    'replaces a session on request',
    async ({ fetch }) => {
      const { sessionId } = await fetch(OPEN, [{ partition: 2 }])
      await fetch(1)
      await fetch(1, undefined, { sessionId })
    },
    { errors: ['FETCH_SESSION_ID_NOT_FOUND'] },
  ),
  inSession(
    'ends a session that has no partition left',
    async ({ topic, fetch }) => {
      const forgottenTopicsData = [{ topic: topic.name, topicId: topic.id, partitions: [0, 1] }]
      await fetch(1, undefined, { forgottenTopicsData })
      await fetch(2)
    },
    { errors: ['FETCH_SESSION_ID_NOT_FOUND'] },
  ),
  inSession(
    'refuses to switch between names and ids within a session',
    async ({ broker, version, sessionId }) => {
      await broker.ask(FetchApi, version < 13 ? 13 : 12, { sessionId, sessionEpoch: 1 })
    },
    { errors: ['FETCH_SESSION_TOPIC_ID_ERROR'] },
  ),
  {
    title: 'is asked for a session without partitions',
    differences: [NO_EMPTY_SESSION],
    versions: '7+',
    run: (broker, version) => broker.ask(FetchApi, version, { sessionEpoch: OPEN }),
  },
]
