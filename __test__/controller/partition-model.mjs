// Brokers that keep one partition's logs and obey the controller, for random histories.

import { restoredImage } from '#dist/controller/restore.js'
import { TopicConfig } from '#dist/config/topic-config.js'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { awaitsLogEnd } from '#dist/metadata/log-ends.js'
import { effectiveMinIsr } from '#dist/metadata/min-isr.js'

import { BROKER, TOPIC } from './admin-fixtures.mjs'
import { OnePartition } from './replicated-fixtures.mjs'

export const BROKER_IDS = [1, 2, 3, 4, 5]

const STATIC_CONFIGS = [1, 2, 3].map((n) => BrokerConfig.from({ 'min.insync.replicas': `${n}` }))

export class PartitionModel {
  cluster = new OnePartition([1, 2, 3], undefined, () => ({ minInSyncReplicas: 2 }))
  /** A log is a list of `{ leaderEpoch }`. A state is 'up', 'stopped' or 'crashed'. */
  nodes = new Map(BROKER_IDS.map((id) => [id, { log: [], state: 'up', minIsr: 2 }]))
  acknowledged = []

  get partition() {
    return this.cluster.partition
  }

  /** The leader, if it runs. */
  get leader() {
    return this.isUp(this.partition.leader) ? this.nodes.get(this.partition.leader) : undefined
  }

  isUp(id) {
    return this.nodes.get(id)?.state === 'up' && this.cluster.image.brokers.has(id)
  }

  /** The leader goes by its own setting, as a broker resolves it. */
  write() {
    const { leader, partition } = this
    if (!leader) return
    leader.log.push({ leaderEpoch: partition.leaderEpoch })
    if (!partition.isr.every((id) => this.isUp(id))) return
    for (const id of partition.isr) this.nodes.get(id).log = [...leader.log]
    const { image } = this.cluster
    const config = TopicConfig.resolve(
      STATIC_CONFIGS[leader.minIsr - 1],
      image.topicByName('a').configs,
      image.brokerDefaults(partition.leader),
    )
    const minIsr = effectiveMinIsr(partition, config.get('min.insync.replicas'))
    if (partition.isr.length >= minIsr) this.acknowledged = [...leader.log]
  }

  catchUp(id) {
    const { replicas, isr } = this.partition
    if (!this.leader || !this.isUp(id) || !replicas.includes(id) || isr.includes(id)) return
    this.nodes.get(id).log = [...this.leader.log]
    this.cluster.propose([...isr, id])
  }

  lag(id) {
    if (this.leader) this.cluster.propose(this.partition.isr.filter((other) => other !== id))
  }

  crash(id, lostRecords) {
    const node = this.nodes.get(id)
    node.log.length = Math.max(node.log.length - lostRecords, 0)
    node.state = 'crashed'
  }

  stop(id) {
    if (!this.isUp(id)) return
    this.cluster.send('beginShutdown', this.cluster.identity(id))
    this.nodes.get(id).state = 'stopped'
  }

  start(id, n) {
    if (this.isUp(id)) return
    const node = this.nodes.get(id)
    node.minIsr = 1 + (n % 3)
    this.cluster.register(id, { isClean: node.state === 'stopped', minInSyncReplicas: node.minIsr })
    node.state = 'up'
  }

  fence(id, n) {
    this.cluster.fence(...new Set([id, 1 + (n % 9)]))
  }

  unfence(id) {
    if (this.isUp(id)) this.cluster.unfence(id)
  }

  report(id) {
    if (!this.isUp(id) || !awaitsLogEnd(this.partition, id)) return
    const { log } = this.nodes.get(id)
    this.cluster.report(id, log.at(-1)?.leaderEpoch ?? -1, log.length)
  }

  damage(id) {
    if (this.isUp(id) && this.cluster.fail(id) === 'NONE') this.nodes.get(id).log = []
  }

  /** The bits of `n` choose the target; none cancels. */
  reassign(id, n) {
    const target = BROKER_IDS.filter((_, bit) => (n >> bit) & 1)
    this.cluster.reassign(n % 4 === 0 ? null : id % 2 ? target : target.toReversed())
  }

  configure(id, n) {
    const resource = [
      [TOPIC, 'a'],
      [BROKER, ''],
      [BROKER, `${id}`],
    ][n % 3]
    this.cluster.set('min.insync.replicas', [null, '1', '2', '3'][n % 4], resource)
  }

  allowUnclean(_, n) {
    this.cluster.set('unclean.leader.election.enable', `${n % 4 === 0}`)
  }

  elect(_, n) {
    this.cluster.elect(n % 2)
  }

  maintain() {
    this.cluster.send('maintain', { rebalanceLeaders: true })
  }

  unregister(brokerId) {
    const { image } = this.cluster
    if (!image.brokers.has(brokerId) || image.isActive(brokerId)) return
    this.cluster.send('unregisterBroker', { brokerId })
  }

  restore() {
    this.cluster.image = restoredImage(this.cluster.image)
    for (const id of BROKER_IDS) this.crash(id, 0)
  }

  /** What brokers do on seeing the image: a replica that is no longer assigned is deleted. */
  reconcile() {
    for (const [id, node] of this.nodes) if (!this.partition.replicas.includes(id)) node.log = []
  }
}
