import { DescribeLogDirsApi } from '#dist/protocol/generated/apis.js'

import { recordsAt } from '../requests.mjs'

export const api = DescribeLogDirsApi

/** Each broker has its own folder, and the disk fills while the test runs. */
async function describe(broker, version, topics, keep = () => true) {
  const answer = broker.client.send(api, version, { topics }).then((response) => ({
    ...response,
    results: response.results.map((result) => ({
      ...result,
      logDir: result.logDir.startsWith('/'),
      usableBytes: Math.sign(result.usableBytes),
      topics: result.topics.filter(keep).map((topic) => ({
        ...topic,
        partitions: topic.partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex),
      })),
    })),
  }))
  await broker.note(api, version, answer)
}

export const cases = [
  {
    title: 'gives the size of the partitions asked for, of all, or of none',
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 3 })
      await broker.append(topic, { records: recordsAt(1, 2, 3) }, 1)
      const missing = { topic: broker.name('missing'), partitions: [0] }
      await describe(broker, version, [{ topic: topic.name, partitions: [0, 1, 7] }, missing])
      await describe(broker, version, null, ({ name }) => name === topic.name)
      await describe(broker, version, [])
    },
  },
]
