import { errorName } from '#dist/protocol/errors.js'

import { errorsOf, resource, TOPIC } from './admin-fixtures.mjs'
import { assigned, Cluster, registration } from './fixtures.mjs'

export const [PREFERRED, UNCLEAN] = [0, 1]

/** Brokers 1 to 5 and one partition, `a-0`, with a method for each thing that can happen to them. */
export class OnePartition extends Cluster {
  /** `staticsOf` gives the fields of a broker's first registration. */
  constructor(replicas, minIsr, staticsOf = () => ({})) {
    super([])
    for (const id of [1, 2, 3, 4, 5]) this.send('registerBroker', registration(id, staticsOf(id)))
    this.topicId = this.create(assigned('a', replicas))[0].topicId
    if (minIsr) this.set('min.insync.replicas', `${minIsr}`)
    this.notices = []
  }

  get partition() {
    return this.image.topicByName('a').partitions[0]
  }

  get warnings() {
    return this.notices.filter(({ level }) => level === 'warn').map(({ message }) => message)
  }

  identity(brokerId) {
    return { brokerId, brokerEpoch: this.image.brokers.get(brokerId)?.epoch ?? -1 }
  }

  fence(...ids) {
    this.send('fenceBrokers', { brokers: ids.map((id) => this.identity(id)) })
  }

  unfence(...ids) {
    for (const id of ids) this.send('unfenceBroker', this.identity(id))
  }

  /** As after a crash, unless `isClean`. The broker is then fenced. */
  register(id, { isClean = false, ...fields } = {}) {
    const previousBrokerEpoch = isClean ? this.identity(id).brokerEpoch : null
    this.send('registerBroker', registration(id, { isLone: false, previousBrokerEpoch, ...fields }))
  }

  /** Each of the following gives the name of the error. */
  propose(isr, fields = {}, sender = this.partition.leader) {
    const members = isr.map((id) => this.identity(id))
    return this.#tell('alterPartitions', sender, { isr: members, ...fields })
  }

  report(id, lastEpoch, endOffset, fields = {}) {
    return this.#tell('reportLogEnds', id, { lastEpoch, endOffset, ...fields })
  }

  fail(id) {
    return this.#tell('failReplicas', id, {})
  }

  elect(electionType) {
    const topicPartitions = [{ topic: 'a', partitions: [0] }]
    const { replicaElectionResults } = this.send('electLeaders', { electionType, topicPartitions })
    return errorsOf(replicaElectionResults[0].partitionResult)[0]
  }

  reassign(replicas, allowReplicationFactorChange = true) {
    const topics = [{ name: 'a', partitions: [{ partitionIndex: 0, replicas }] }]
    const request = { topics, allowReplicationFactorChange }
    return errorsOf(this.send('alterPartitionReassignments', request).responses[0].partitions)[0]
  }

  /** A null value removes the setting. */
  set(name, value, [type, resourceName] = [TOPIC, 'a']) {
    const resources = [resource(type, resourceName, [name, value, value === null ? 1 : 0])]
    return errorsOf(this.send('alterConfigs', { resources }).responses)[0]
  }

  #tell(operation, brokerId, fields) {
    const { leaderEpoch, partitionEpoch } = this.partition
    const partitions = [{ topicId: this.topicId, index: 0, leaderEpoch, partitionEpoch, ...fields }]
    return errorName(this.send(operation, { ...this.identity(brokerId), partitions }).errorCodes[0])
  }
}
