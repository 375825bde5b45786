import assert from 'node:assert/strict'

import { ErrorCode } from '#dist/protocol/errors.js'
import { decodeRecord } from '#dist/transactions/record-codec.js'
import { ShardState } from '#dist/transactions/shard-state.js'

import { assertSameState, Coordinator } from '../coordinator.mjs'

/** Its records commit one by one, and only when told to. Replies and orders wait for them. */
export class LaggingCoordinator extends Coordinator {
  epoch = 0
  /** Callbacks of the requests that have no answer yet. */
  unanswered = new Set()

  load() {
    /** Records and replies, in order. */
    this.backlog = []
    this.replayed = new ShardState()
    for (const { key, value } of this.log) this.replayed.replay(decodeRecord(key, value))
    super.load()
  }

  apply({ recordSets, replies, notes }) {
    const records = recordSets.flatMap((set) => set.records)
    for (const { key, value } of records) this.replayed.replay(decodeRecord(key, value))
    assertSameState(this.shard.state, this.replayed)
    this.backlog.push(...records, ...replies)
    this.notes.push(...notes)
  }

  request(method, version, body, onAnswer) {
    const send = (response) => {
      assert.ok(this.unanswered.delete(send), 'a request is answered twice')
      onAnswer(response)
    }
    this.unanswered.add(send)
    this.apply(this.shard[method](body, { version, now: this.now, token: { send } }))
  }

  commitNext() {
    const next = this.backlog.shift()
    if (next?.token) next.token.send(next.response)
    else if (next) this.log.push(next)
  }

  /** The successor has `survivorCount` of the uncommitted records, and a compacted log. */
  crash(survivorCount) {
    const survivors = this.backlog.filter(({ token }) => !token).slice(0, survivorCount)
    const latest = new Map([...this.log, ...survivors].map((each) => [String(each.key), each]))
    this.log = [...latest.values()]
    for (const send of this.unanswered) send({ errorCode: ErrorCode.NOT_COORDINATOR })
    this.epoch++
    this.load()
  }
}
