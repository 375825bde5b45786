// The state that a coordinator's committed records stand for, to which every live shard is held.

import assert from 'node:assert/strict'

import { durableState } from '../../groups/machine/durable-state.mjs'
import { load } from '../product.mjs'
import { OFFSETS, STATE } from './cluster.mjs'

const COMPARE_EVERY_MS = 400

const KINDS = {
  [OFFSETS]: {
    shardState: 'groups/shard-state.js',
    codec: 'groups/records/record-codec.js',
    coordinatorOf: (server) => server.parts?.groups,
    view: (state) => durableState({ state }),
  },
  [STATE]: {
    shardState: 'transactions/shard-state.js',
    codec: 'transactions/record-codec.js',
    coordinatorOf: (server) => server.parts?.transactions.partitions,
    view: (state) => state.transactions,
  },
}

export class Replay {
  #kind
  #state
  #batches = 0
  #comparedAt = new WeakMap()

  /** `onRecord(record, state, batch)` runs before a record applies, and `onBatch(state)` after a batch. */
  constructor(world, ledger, { onRecord, onBatch } = {}) {
    Object.assign(this, { world, ledger, onRecord, onBatch })
    this.#kind = KINDS[ledger.name.topic]
    this.#state = new (load(this.#kind.shardState).ShardState)()
  }

  /** Applies what has been committed since the last call, and gives the state. */
  catchUp() {
    const { committed, hasLost } = this.ledger
    const state = this.#state
    if (hasLost) return state
    while (this.#batches < committed.length) {
      const batch = committed[this.#batches++]
      const { records, marker, producerId, isTransactional } = batch
      if (marker) state.offsets.replayMarker(producerId, marker.isCommit)
      for (const { key, value } of marker ? [] : records) {
        const record = load(this.#kind.codec).decodeRecord(key, value)
        this.onRecord?.(record, state, batch)
        state.replay(record, isTransactional ? producerId : null)
      }
      this.onBatch?.(state)
    }
    return state
  }

  /** Until the run stops. */
  async watch(run) {
    while (!run.isOver) {
      await this.world.sleep(this.world.random.below(2 * COMPARE_EVERY_MS))
      this.compare()
    }
  }

  /** A shard is ahead of its log while a write is under way, so only one at rest is compared. */
  compare() {
    const { world, ledger } = this
    const { coordinatorOf, view } = this.#kind
    const state = this.catchUp()
    for (const { id, server } of ledger.hasLost ? [] : world.brokers) {
      const running = server && coordinatorOf(server)?.partitions.get(0)?.state.shard
      if (!running || running.writes.batches.length > 0) continue
      const { partition, leaderEpoch, logEndOffset } = running.options.log
      if (partition.leaderEpoch !== leaderEpoch || logEndOffset !== ledger.endOffset) continue
      if (this.#comparedAt.get(running) === logEndOffset) continue
      this.#comparedAt.set(running, logEndOffset)
      world.reach(`a live shard of ${ledger.name.topic} is compared with its log`)
      try {
        assert.deepEqual(view(running.shard.state), view(state))
      } catch ({ message }) {
        assert.fail(`Broker ${id}'s state differs from a replay of ${ledger.title}: ${message}`)
      }
    }
  }
}
