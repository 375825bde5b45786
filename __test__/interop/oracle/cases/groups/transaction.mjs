import assert from 'node:assert/strict'

import { TxnOffsetCommitApi } from '#dist/protocol/generated/apis.js'

/** A producer that sends offsets to the group, of the generation that fits the case's version. */
export async function transactionOf(group, suffix) {
  const generation = group.versionOf(TxnOffsetCommitApi) >= 5 ? 2 : 1
  return new Transaction(group, await group.broker.producer({ generation, suffix }))
}

class Transaction {
  #group

  constructor(group, producer) {
    this.#group = group
    this.producer = producer
  }

  /** As a client does it, which in the first generation adds the group first. */
  async send(topics, fields) {
    if (this.producer.generation === 1) {
      assert.equal(await this.producer.addOffsets(this.#group.id), 'NONE')
    }
    return this.sendAlone(topics, fields)
  }

  sendAlone(topics, fields) {
    return this.#group.ask(TxnOffsetCommitApi, { ...this.producer.identity, topics, ...fields })
  }

  /** Set-up: returns when the markers are written. */
  async end(isCommit) {
    assert.equal(await this.producer.end(isCommit), 'NONE')
    await this.producer.settled()
  }
}
