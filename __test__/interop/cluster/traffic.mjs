// Runs Traffic.java, and checks each answer that its clients get.

import { fileURLToPath } from 'node:url'

import { spawnJava } from '#scripts/jvm/tools.js'

import { Jvm } from '../clients/java-consumers.mjs'

export const TOPIC = 'events'
export const PARTITIONS = 6
export const GROUPS = ['classic', 'consumer']

const PROGRAM = fileURLToPath(new URL('Traffic.java', import.meta.url))

const zeros = () => Array.from({ length: PARTITIONS }, () => 0)

/** An idempotent acks=all writer, a group on each protocol, and a stream of one-off commits. */
export class Traffic {
  /** How many records each partition has been sent. */
  sent = 0
  /** Each n for which the group `mark-n` was told that it had committed offset n. */
  marks = []
  #acknowledged = zeros()
  #groups = Object.fromEntries(GROUPS.map((name) => [name, { read: zeros(), committed: zeros() }]))
  #hasEnded = false
  #fault
  #jvm

  static async start(t, bootstrapServers) {
    const args = [bootstrapServers.join(), TOPIC, `${PARTITIONS}`]
    const jvm = new Jvm(await spawnJava(PROGRAM, args))
    t.teardown(() => jvm.kill())
    const traffic = new Traffic(jvm)
    await traffic.untilFlowing()
    return traffic
  }

  constructor(jvm) {
    this.#jvm = jvm
    jvm.listen((kind, data) => (this.#fault ??= this.#judge(kind, data)))
  }

  /** Waits until each partition has taken a new record, and each group has committed it. */
  async untilFlowing() {
    const [count, marks] = [this.sent + 1, this.marks.length]
    await this.#until(() => this.#hasDelivered(count) && this.marks.length > marks)
  }

  /** Ends the writing, and waits until all that was sent is acknowledged, read and committed. */
  async end() {
    this.#jvm.order('end')
    await this.#until(() => this.#hasEnded && this.#hasDelivered(this.sent))
    await this.#jvm.kill()
  }

  #hasDelivered(count) {
    const committed = Object.values(this.#groups).flatMap((group) => group.committed)
    return Math.min(...this.#acknowledged, ...committed) >= count
  }

  async #until(condition) {
    try {
      await this.#jvm.until(() => this.#fault ?? condition())
    } catch (error) {
      const progress = { sent: this.sent, acknowledged: this.#acknowledged, ...this.#groups }
      throw new Error(`The traffic has stalled at ${JSON.stringify(progress)}`, { cause: error })
    }
    if (this.#fault) throw new Error(this.#fault)
  }

  /** Gives what is wrong with an event, if anything. */
  #judge(kind, data) {
    if (kind === 'acknowledged') return this.#judgeAcknowledgement(...data)
    if (kind === 'read') return this.#judgeRead(...data)
    if (kind === 'committed') this.#groups[data[0]].committed[data[1]] = data[2]
    else if (kind === 'sent') this.sent = data[0]
    else if (kind === 'marked') this.marks.push(data[0])
    else if (kind === 'ended') this.#hasEnded = true
    else return `A client has failed: ${data[0]}`
    return undefined
  }

  #judgeAcknowledgement(partition, key, offset) {
    this.#acknowledged[partition]++
    if (key === offset) return undefined
    return `Record ${key} of partition ${partition} was acknowledged at offset ${offset}`
  }

  /** After a rebalance a group may read again what it has not committed, and nothing else. */
  #judgeRead(group, partition, records) {
    const { read, committed } = this.#groups[group]
    const [[first]] = records
    const what = `The group ${group} read partition ${partition} from ${first}`
    if (first > read[partition]) return `${what}, and skipped from ${read[partition]}`
    if (first < committed[partition]) return `${what}, but had committed ${committed[partition]}`
    read[partition] = first + records.length
    const wrong = records.find(([key, offset], index) => key !== offset || key !== first + index)
    return wrong && `${what}, and found record ${wrong[0]} at offset ${wrong[1]}`
  }
}
