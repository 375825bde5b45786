// Watches ZooKeeper and every disk, and checks the invariants after each step.

import { applyBatch } from '#dist/controller/state-machine.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { decodeBatch } from '#dist/metadata/records.js'
import { CONTROLLER, decodeEntry, LOG } from '#dist/native/zookeeper/nodes.js'

import { show } from '../trace.mjs'
import { Ledger } from './ledger.mjs'
import { checkBrokers, checkPartition, checkUncleanStart, rareStatesOf } from './metadata.mjs'
import { violation } from './violation.mjs'

export class Checker {
  /** What the metadata log holds now. */
  image = MetadataImage.empty('')
  /** By offset. */
  images = []
  /** By topic id, then by partition. Those of a deleted topic stay. */
  ledgers = new Map()
  #changed = new Set()
  #controllerEpoch = 0

  constructor(world) {
    this.world = world
  }

  liveLedgers() {
    return this.image.topics().flatMap(({ id }) => this.ledgers.get(id))
  }

  afterStep(process) {
    if (process.server !== undefined && !process.isDead) this.#checkBroker(process)
    if (this.#changed.size === 0) return
    for (const ledger of this.#changed) {
      if (this.image.topicById(ledger.name.topicId)) ledger.checkCompleteness()
    }
    this.#changed.clear()
  }

  onZooKeeperWrite(session, operations) {
    const { world } = this
    for (const operation of operations) {
      const { type, path, data } = operation
      if (type !== 'create') continue
      if (path === CONTROLLER) this.#noteController(session, JSON.parse(data))
      if (!path.startsWith(`${LOG}/`)) continue
      if (world.zooKeeper.get(CONTROLLER)?.owner !== session.id) {
        violation(`${session.end.peerHost} writes metadata, and is not the controller`)
      }
      if (session.end.peer.isClosed) world.reach('a write lands after its writer has given up')
      const offset = this.image.offset + 1
      this.#noteBatch(decodeBatch(decodeEntry(offset, operation)[1]))
    }
  }

  onRole(log) {
    const { isLeader, leaderEpoch, disk } = log
    const ledger = this.#note(
      log,
      () => `${isLeader ? 'leads' : 'follows'} in epoch ${leaderEpoch}`,
    )
    if (isLeader && ledger.leaders.get(leaderEpoch) !== disk.brokerId) {
      violation(`Broker ${disk.brokerId} leads ${ledger.title} in another's epoch ${leaderEpoch}`)
    }
    if (isLeader && log.highWatermark < ledger.endOffset) {
      this.world.reach("a new leader's high watermark is stale")
    }
  }

  onAppend(log, batch) {
    const describe = () => `appends ${batch.baseOffset}-${batch.lastOffset} of ${batch.leaderEpoch}`
    const ledger = this.#note(log, describe)
    ledger.checkAppend(log, batch)
    if (log.isLeader && log.leaderEpoch < ledger.state.leaderEpoch) {
      this.world.reach('a deposed leader appends')
    }
  }

  onRetry(log, { leaderEpoch }) {
    if (leaderEpoch < log.leaderEpoch) this.world.reach("a new leader finds a retry's original")
  }

  onHighWatermark(log) {
    const ledger = this.#note(log, () => `has high watermark ${log.highWatermark}`)
    const { endOffset } = ledger
    ledger.noteHighWatermark(log)
    if (ledger.endOffset !== endOffset) this.#changed.add(ledger)
  }

  onStart(log) {
    const ledger = this.#note(log, () => `starts at ${log.startOffset}`)
    ledger.deletedOffset = Math.max(ledger.deletedOffset, log.startOffset)
  }

  onCut(log) {
    const describe = () => (log.isClosed ? 'is gone' : `is ${log.startOffset} to ${log.endOffset}`)
    this.#changed.add(this.#note(log, describe))
  }

  onLoss(log) {
    this.#note(log, () => (log.isDamaged ? 'is damaged' : 'has lost records')).noteLoss(log)
  }

  #note({ name, disk }, describe) {
    const ledger = this.ledgers.get(name.topicId)[name.partition]
    const { trace } = this.world
    if (trace.print) trace.note(`broker-${disk.brokerId}`, () => `${ledger.title} ${describe()}`)
    return ledger
  }

  #noteController(session, { brokerId, epoch }) {
    const holder = this.world.zooKeeper.get(CONTROLLER)
    const isCarriedOver = holder !== undefined && JSON.parse(holder.data).brokerId === brokerId
    if (epoch < this.#controllerEpoch + Number(!isCarriedOver)) {
      violation(`Controller epoch ${epoch} follows ${this.#controllerEpoch}`)
    }
    if (epoch === this.#controllerEpoch) this.world.reach('a controller outlasts its session')
    this.#controllerEpoch = epoch
    this.world.trace.note('zookeeper', () => `${session.end.peerHost} is controller ${epoch}`)
  }

  #noteBatch(records) {
    const { world, image: before } = this
    const image = (this.image = applyBatch(before, records))
    this.images.push(image)
    for (const record of records) {
      world.trace.note('metadata', () => `${image.offset} ${this.#describe(record)}`)
    }
    checkBrokers(image, before)
    for (const { id: topicId, name: topic, configs, partitions } of image.topics()) {
      const ledgers = this.ledgers.get(topicId) ?? []
      this.ledgers.set(topicId, ledgers)
      const minIsr =
        configs['min.insync.replicas'] ?? world.broker(1).config.get('min.insync.replicas')
      for (const [partition, state] of partitions.entries()) {
        const ledger = (ledgers[partition] ??= new Ledger(world, { topic, topicId, partition }))
        if (state !== ledger.state || image.brokers !== before.brokers) {
          checkPartition(ledger.title, state, ledger.state, image)
          for (const name of rareStatesOf(state, ledger.state ?? state)) world.reach(name)
        }
        ledger.noteState(state, Number(minIsr))
        this.#changed.add(ledger)
      }
    }
    world.noteMetadata(records)
  }

  #describe(record) {
    const { type, topicId, index, state, broker } = record
    if (type === 'partition') return `${this.image.topicById(topicId).name}-${index} ${show(state)}`
    if (type !== 'broker') return show(record)
    const { id, epoch, fenced, shuttingDown } = broker
    return `broker ${show({ id, epoch, fenced, shuttingDown })}`
  }

  #checkBroker(process) {
    const { server, broker } = process
    const { parts: { replicas } = {}, controlPlane } = server
    if (replicas === undefined) return
    const { identity } = controlPlane.controller
    if (identity !== undefined && process.brokerEpoch === undefined) {
      process.brokerEpoch = identity.brokerEpoch
      const isClean = broker.disk.cleanShutdownEpoch !== null
      if (!isClean) checkUncleanStart(broker.id, this.images[identity.brokerEpoch])
    }
    const { image } = controlPlane.metadata
    if (image !== process.checkedImage && image.offset >= 0) this.#checkImage(broker, image)
    process.checkedImage = image
    for (const { partitions } of replicas.topics()) {
      for (const partition of partitions) {
        if (partition === undefined) continue
        const { logStartOffset, lastStableOffset, highWatermark, logEndOffset, name } = partition
        if (logStartOffset <= lastStableOffset && highWatermark <= logEndOffset) continue
        const offsets = show({ logStartOffset, lastStableOffset, highWatermark, logEndOffset })
        violation(`Broker ${broker.id} has ${offsets} for ${name.topic}-${name.partition}`)
      }
    }
  }

  /** A broker applies nothing that the log does not hold. */
  #checkImage(broker, image) {
    const epochsOf = ({ brokers, topicsById }) => {
      let sum = 0
      for (const { epoch, fenced } of brokers.values()) sum += 2 * epoch + Number(fenced)
      for (const { partitions } of topicsById.values()) {
        for (const { partitionEpoch } of partitions) sum += 1000 * (partitionEpoch + 1)
      }
      return sum
    }
    const stored = this.images[image.offset]
    if (stored !== undefined && epochsOf(image) === epochsOf(stored)) return
    violation(`Broker ${broker.id} has an image that the log lacks, at offset ${image.offset}`)
  }
}
