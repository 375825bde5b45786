import assert from 'node:assert/strict'
import { ErrorCode } from '#dist/protocol/errors.js'
import { commit, endTransaction } from '../requests.mjs'

/**
 * A transactional producer that sends offsets for any client, with its transaction coordinator,
 * which repeats a marker until one is acknowledged. The log refuses some writes of either.
 */
export class Producer {
  #transaction = newTransaction()

  constructor(world, producerId) {
    this.world = world
    this.producerId = producerId
  }

  step() {
    const { world } = this
    const isRefused = world.chance(0.15)
    world.coordinator.refusal = isRefused ? ErrorCode.INVALID_PRODUCER_EPOCH : 0
    if (isRefused) world.counts.refusals++
    if (this.#transaction.isCommit !== undefined || world.chance(0.3)) this.#end()
    else this.#sendOffset(isRefused)
    world.coordinator.refusal = 0
  }

  finish() {
    this.#end()
    this.world.coordinator.commit()
  }

  /** What was acknowledged stays pending until the transaction ends, whatever else happens. */
  check() {
    if (this.#transaction.isCommit !== undefined) return
    for (const [partition, offset] of this.#transaction.acknowledged) {
      assert.ok(this.#pendingOffset(partition) >= offset, `${partition} is no longer pending`)
    }
  }

  #sendOffset(isRefused) {
    const { world, producerId } = this
    const client = world.pick(world.clients.filter((each) => each.isSteady && each.owned.size > 0))
    if (!client) return
    const partition = world.pick([...client.owned])
    const [topic, index] = partition.split('/')
    const offset = world.nextOffset++
    const { sent, acknowledged } = this.#transaction
    world.uncommitted.add(offset)
    if (!isRefused) sent.push(offset)
    const onResponse = ({ topics }) => {
      if (topics[0].partitions[0].errorCode === 0) acknowledged.set(partition, offset)
    }
    const options = { producerId, topic, partitions: [Number(index)], offset, onResponse }
    commit(world.coordinator, client.identity, options)
    if (this.#pendingOffset(partition) === offset) world.checkOwner(client, partition)
  }

  #end() {
    const { world } = this
    const transaction = this.#transaction
    transaction.isCommit ??= world.chance(0.6)
    if (transaction.isCommit)
      for (const offset of transaction.sent) world.uncommitted.delete(offset)
    const onResponse = (errorCode) => {
      if (errorCode !== 0 || transaction !== this.#transaction) return
      this.#transaction = newTransaction()
      if (!transaction.isCommit) return
      for (const [partition, offset] of transaction.acknowledged) {
        world.acknowledged.set(partition, Math.max(offset, world.acknowledged.get(partition) ?? 0))
        world.counts.transactions++
      }
    }
    endTransaction(world.coordinator, this.producerId, transaction.isCommit, { onResponse })
  }

  #pendingOffset(partition) {
    const [topic, index] = partition.split('/')
    const { offsets } = this.world.coordinator.shard.state
    const pending = offsets.pendingOf('g').get(topic)?.get(Number(index))
    return pending?.find(({ producerId }) => producerId === this.producerId)?.value.offset
  }
}

function newTransaction() {
  return { sent: [], acknowledged: new Map(), isCommit: undefined }
}
