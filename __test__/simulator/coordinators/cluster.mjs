// What both workloads need of the cluster: topics, coordinators, and an operator who moves them.

import {
  AlterPartitionReassignmentsApi,
  CreateTopicsApi,
  ElectLeadersApi,
  FindCoordinatorApi,
} from '#dist/protocol/generated/apis.js'

export const OFFSETS = '__consumer_offsets'
export const STATE = '__transaction_state'
export const GROUP = 'group'

const KEY_TYPES = { [OFFSETS]: 0, [STATE]: 1 }
const timeoutMs = 1000

/** One partition each, so that the faults, which aim at leaders, often hit a coordinator. */
export const COORDINATOR_SETTINGS = {
  'min.insync.replicas': 2,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
}

/** Then records may be lost, and all that is left to check is that no broker fails. */
export const hasLostRecords = ({ checker }) =>
  [...checker.ledgers.values()].some((ledgers) => ledgers.some(({ hasLost }) => hasLost))

export class Operator {
  constructor(world) {
    this.world = world
    this.client = world.client('operator')
  }

  ask(api, version, request) {
    const { random, brokers, trace } = this.world
    trace.note('operator', () => api.name)
    return this.client.send(random.pick(brokers).id, api, version, request, 1500)
  }

  createTopic(name, numPartitions) {
    const topics = [{ name, numPartitions, replicationFactor: 3 }]
    return this.ask(CreateTopicsApi, 7, { topics, timeoutMs })
  }

  /** Resolves to the ledger of the internal topic. */
  async createCoordinator(topic) {
    const request = { key: 'any', keyType: KEY_TYPES[topic] }
    while ((await this.ask(FindCoordinatorApi, 3, request))?.errorCode !== 0) {
      await this.world.sleep(20)
    }
    return this.world.ledger(topic, 0)
  }

  /** While the faults last, it changes leaders and does the workload's own `operations`. */
  async operate(operations) {
    const { world } = this
    const { random } = world
    const kinds = [() => this.#moveLeader(), ...operations].filter(() => random.chance(0.5))
    const gapMs = random.pick([1500, 5000])
    while (kinds.length > 0) {
      await world.sleep(random.below(gapMs))
      if (world.isCalm) return
      await random.pick(kinds)()
    }
  }

  async #moveLeader() {
    const { name, state } = this.world.random.pick(this.world.checker.liveLedgers())
    const [first, ...others] = state.replicas
    const partitions = [{ partitionIndex: name.partition, replicas: [...others, first] }]
    const topics = [{ name: name.topic, partitions }]
    await this.ask(AlterPartitionReassignmentsApi, 0, { timeoutMs, topics })
    await this.ask(ElectLeadersApi, 2, { electionType: 0, topicPartitions: null, timeoutMs })
  }
}
