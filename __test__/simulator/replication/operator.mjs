import {
  AlterPartitionReassignmentsApi,
  CreatePartitionsApi,
  CreateTopicsApi,
  DeleteRecordsApi,
  DeleteTopicsApi,
  ElectLeadersApi,
  IncrementalAlterConfigsApi,
} from '#dist/protocol/generated/apis.js'

import { show } from '../trace.mjs'

const TOPIC_RESOURCE = 2
const timeoutMs = 1000

function ask({ world }, client, api, version, request, brokerId) {
  world.trace.note('operator', () => `${api.name} ${show(request)}`)
  return client.send(brokerId ?? world.random.pick(world.brokers).id, api, version, request, 1500)
}

export function createTopic(run, client, name) {
  const { random } = run.world
  const configs = {
    'min.insync.replicas': run.minIsr,
    ...random.pick([{}, {}, {}, { 'flush.messages': 1 }, { 'flush.ms': 500 }]),
    ...random.pick([
      {},
      {},
      { 'segment.ms': 500, 'retention.ms': 1500 },
      { 'segment.ms': 200, 'retention.bytes': 600 },
    ]),
  }
  const topic = {
    name,
    numPartitions: 1 + random.below(2),
    replicationFactor: Math.max(run.minIsr, random.pick([2, 3, 3, 3, 3])),
    configs: Object.entries(configs).map(([key, value]) => ({ name: key, value: String(value) })),
  }
  return ask(run, client, CreateTopicsApi, 7, { topics: [topic], timeoutMs })
}

function reassign(run, client, { name: { topic, partition } }, replicas) {
  const topics = [{ name: topic, partitions: [{ partitionIndex: partition, replicas }] }]
  return ask(run, client, AlterPartitionReassignmentsApi, 0, { timeoutMs, topics })
}

const OPERATIONS = {
  reassign(run, client, ledger) {
    const { random, brokers } = run.world
    const ids = brokers.map(({ id }) => id)
    const length = Math.min(ids.length, random.pick([1, 2, 2, 3, 3, 3, 3, 4]))
    const replicas = Array.from({ length }, () => ids.splice(random.below(ids.length), 1)[0])
    return reassign(run, client, ledger, replicas)
  },

  async reassignAndCancel(run, client, ledger) {
    await OPERATIONS.reassign(run, client, ledger)
    await run.world.sleep(run.world.random.below(run.world.random.pick([10, 1000])))
    await reassign(run, client, ledger, null)
  },

  /** Puts another replica first, and has it lead. */
  async moveLeader(run, client, ledger) {
    const [first, ...others] = ledger.state.replicas
    await reassign(run, client, ledger, [...others, first])
    await ask(run, client, ElectLeadersApi, 2, {
      electionType: 0,
      topicPartitions: null,
      timeoutMs,
    })
  },

  async recreate(run, client) {
    await ask(run, client, DeleteTopicsApi, 5, { topicNames: ['passing'], timeoutMs })
    await createTopic(run, client, 'passing')
  },

  addPartition(run, client) {
    const topics = [{ name: 'steady', count: 3, assignments: null }]
    return ask(run, client, CreatePartitionsApi, 3, { topics, timeoutMs })
  },

  deleteRecords(run, client, { name, endOffset, state }) {
    if (state.leader < 0) return undefined
    const offset = Math.max(0, endOffset - run.world.random.below(6))
    const topics = [{ name: name.topic, partitions: [{ partitionIndex: name.partition, offset }] }]
    return ask(run, client, DeleteRecordsApi, 2, { topics, timeoutMs }, state.leader)
  },

  changeMinIsr(run, client, { name }) {
    const value = String(run.world.random.pick([1, 2, 2, 3]))
    const configs = [{ name: 'min.insync.replicas', configOperation: 0, value }]
    const resources = [{ resourceType: TOPIC_RESOURCE, resourceName: name.topic, configs }]
    return ask(run, client, IncrementalAlterConfigsApi, 1, { resources })
  },
}

/** Does this seed's few kinds of thing while the faults last. What comes of each is up to the cluster. */
export async function operate(run, client) {
  const { world } = run
  const { random } = world
  const kinds = Object.keys(OPERATIONS).filter(() => random.chance(0.35))
  const gapMs = random.pick([1000, 4000])
  while (kinds.length > 0) {
    await world.sleep(random.below(gapMs))
    if (world.isCalm) return
    const kind = random.pick(kinds)
    world.reach(`operation: ${kind}`)
    await OPERATIONS[kind](run, client, random.pick(world.checker.liveLedgers()))
  }
}
