import { AlterPartitionReassignmentsApi } from '#dist/protocol/generated/apis.js'

import { showTopics } from './steps.mjs'

export const api = AlterPartitionReassignmentsApi

/** A move is `[topic, partitionIndex, replicas]`. */
function reassign(broker, version, moves, fields = {}) {
  const topics = moves.map(([name, partitionIndex, replicas]) => ({
    name,
    partitions: [{ partitionIndex, replicas }],
  }))
  return broker.ask(api, version, { timeoutMs: 30_000, topics, ...fields })
}

export const cases = [
  {
    title: 'changes nothing for the replicas that a partition has',
    async run(broker, version) {
      const topic = await broker.createTopic()
      await reassign(broker, version, [[topic.name, 0, [1]]])
      await reassign(broker, version, [])
      await showTopics(broker, topic)
    },
  },
  {
    title: 'refuses bad replicas, unknown partitions and a cancellation of nothing',
    errors: [
      'INVALID_REPLICA_ASSIGNMENT',
      'NO_REASSIGNMENT_IN_PROGRESS',
      'UNKNOWN_TOPIC_OR_PARTITION',
    ],
    async run(broker, version) {
      const { name } = await broker.createTopic()
      await reassign(broker, version, [
        ...[[], [2], [1, 1], [-1], null].map((replicas) => [name, 0, replicas]),
        [name, 1, [1]],
        [name, -1, null],
        [broker.name('missing'), 0, [2]],
      ])
    },
  },
  {
    title: 'checks the replicas before it keeps the replication factor',
    versions: '1+',
    errors: ['INVALID_REPLICA_ASSIGNMENT'],
    async run(broker, version) {
      const { name } = await broker.createTopic()
      const moves = [[1], [2], [1, 2], []].map((replicas) => [name, 0, replicas])
      await reassign(broker, version, moves, { allowReplicationFactorChange: false })
    },
  },
]
