import { ElectLeadersApi } from '#dist/protocol/generated/apis.js'

export const api = ElectLeadersApi

const [PREFERRED, UNCLEAN] = [0, 1]
const timeoutMs = 30_000

export const cases = [
  {
    title: 'finds no need where the preferred replica leads, and names what does not exist',
    errors: ['ELECTION_NOT_NEEDED', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const { name } = await broker.createTopic({ partitions: 2 })
      const topicPartitions = [
        { topic: name, partitions: [1, 0, 1, 7, -1] },
        { topic: broker.name('missing'), partitions: [0] },
        { topic: broker.name('empty'), partitions: [] },
      ]
      for (const electionType of version === 0 ? [PREFERRED] : [PREFERRED, UNCLEAN]) {
        await broker.ask(api, version, { electionType, topicPartitions, timeoutMs })
        await broker.ask(api, version, { electionType, topicPartitions: [], timeoutMs })
      }
    },
  },
  {
    title: 'reports no partition when asked for all and none needs an election',
    async run(broker, version) {
      const { name } = await broker.createTopic()
      const ofThisCase = async () => {
        const all = await broker.client.send(api, version, { topicPartitions: null, timeoutMs })
        const results = all.replicaElectionResults.filter(({ topic }) => topic === name)
        return { ...all, replicaElectionResults: results }
      }
      await broker.note(api, version, ofThisCase())
    },
  },
  {
    title: 'refuses an unknown type of election',
    versions: '1+',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const topicPartitions = [{ topic: (await broker.createTopic()).name, partitions: [0] }]
      await broker.ask(api, version, { electionType: 2, topicPartitions, timeoutMs })
    },
  },
]
