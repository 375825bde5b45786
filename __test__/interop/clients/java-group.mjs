import assert from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'

import { PROTOCOLS, tableIn } from './java-consumers.mjs'

/** Java consumers in one group. The test fails if two of them ever own the same partition. */
export class JavaGroup {
  /** Those that have not closed. Each has `name`, `owned`, `givenUp` and `values`. */
  members = []
  /** What all members, past and present, have read. */
  values = []
  #faults = []
  #jvm
  #address
  #topic

  /** `topic` is a NumberedTopic. */
  constructor(t, jvm, address, topic, id = topic.name) {
    this.#jvm = jvm
    this.#address = address
    this.#topic = topic
    this.id = id
    t.teardown(() => this.closeAll())
  }

  /** `name` is the client id. */
  add(name, protocol, jvm = this.#jvm) {
    const member = { name, jvm, owned: [], givenUp: [], values: [] }
    member.id = jvm.listen((kind, data) => this.#onEvent(member, kind, data))
    const config = {
      'bootstrap.servers': this.#address,
      'group.id': this.id,
      'client.id': name,
      'auto.offset.reset': 'earliest',
      'enable.auto.commit': false,
      'fetch.max.wait.ms': 100,
      // Else a client drops its metadata while the broker is down, and a leader then rebalances.
      'metadata.recovery.strategy': 'none',
      ...PROTOCOLS[protocol],
    }
    this.members.push(member)
    jvm.order({ verb: 'start', id: member.id, topic: this.#topic.name, config })
    return member
  }

  async close(member) {
    member.jvm.order({ verb: 'close', id: member.id })
    await member.jvm.until(() => !this.members.includes(member))
  }

  async closeAll() {
    await Promise.all(this.members.map((member) => this.close(member)))
    assert.deepEqual(this.#faults, [])
  }

  /** For a member with a JVM of its own. */
  async kill(member) {
    await member.jvm.kill()
    this.#forget(member)
  }

  /** Waits until the members own that many partitions each, in any order. */
  async untilShares(...shares) {
    const sizes = () => this.members.map(({ owned }) => owned.length).toSorted()
    try {
      await this.#jvm.until(() => isDeepStrictEqual(sizes(), shares.toSorted()))
    } catch (cause) {
      const described = await this.tool('--describe', '--members', '--verbose')
      throw new Error(`The shares are ${sizes()} and not ${shares}\n${described}`, { cause })
    }
  }

  /** Waits until the group has read the topic to its end, and the tool shows no lag. */
  async untilCommitted() {
    await this.#jvm.until(() => {
      const read = new Set(this.values)
      return this.#topic.values.every((value) => read.has(value))
    })
    await this.#jvm.until(async () => {
      const rows = await this.describe()
      return rows.length === this.#topic.partitions.length && rows.every(({ LAG }) => LAG === '0')
    })
  }

  tool(...args) {
    return this.#jvm.groupTool(this.#address, '--group', this.id, ...args)
  }

  async describe(...args) {
    const rows = tableIn(await this.tool('--describe', ...args))
    return rows.toSorted((a, b) => a.PARTITION - b.PARTITION)
  }

  #onEvent(member, kind, data) {
    switch (kind) {
      case 'read':
        member.values.push(...data)
        this.values.push(...data)
        break
      case 'assigned':
        for (const { name, owned } of this.members) {
          const shared = data.filter((partition) => owned.includes(partition))
          if (shared.length > 0) this.#faults.push(`${member.name} was given ${name}'s ${shared}`)
        }
        member.owned.push(...data)
        break
      case 'revoked':
      case 'lost':
        member.owned = member.owned.filter((partition) => !data.includes(partition))
        member.givenUp.push(...data)
        break
      case 'failed':
        this.#faults.push(`${member.name} failed: ${data}`)
        break
      case 'closed':
        this.#forget(member)
    }
  }

  #forget(member) {
    this.members = this.members.filter((other) => other !== member)
  }
}
