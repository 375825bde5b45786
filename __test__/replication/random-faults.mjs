// Writers go on while brokers are killed, stopped, robbed of their tails and cut off from leaders.

import assert from 'node:assert/strict'
import { existsSync, rmSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import fc from 'fast-check'
import { parseBatches } from '../support/batches.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'
import { startReplicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

const IDS = [1, 2, 3]
const FAULTS = ['kill', 'stop', 'loseTail', 'wipe', 'stall', 'elect']

/** An idempotent producer that resends each batch until it is acknowledged. */
class Writer {
  /** Values by their offsets. */
  acknowledged = new Map()
  isStopping = false
  #leader

  constructor(set, producerId) {
    Object.assign(this, { set, producerId })
    this.ended = this.#run()
  }

  async #run() {
    for (let baseSequence = 0; !this.isStopping; baseSequence++) {
      const value = `${this.producerId}:${baseSequence}`
      const batch = batchOf([value], {
        producerId: this.producerId,
        producerEpoch: 0,
        baseSequence,
      })
      const { baseOffset } = await until(() => this.#attempt(batch))
      this.acknowledged.set(baseOffset, value)
      await setTimeout(2)
    }
  }

  async #attempt(batch) {
    const broker = this.set.broker(this.set.state?.leader)
    if (!broker?.isRunning) return undefined
    const send = async () => {
      if (this.#leader?.server !== broker.server) {
        this.#leader = { server: broker.server, client: await broker.connect() }
      }
      return produce(this.#leader.client, TOPIC, batch, { timeoutMs: 100 })
    }
    const answer = await send().catch(() => (this.#leader = undefined))
    assert.doesNotMatch(answer?.error ?? '', /SEQUENCE|PRODUCER/)
    return answer?.error === 'NONE' ? answer : undefined
  }
}

/** At most one broker at a time loses data, which is what min.insync.replicas=2 promises to bear. */
export async function surviveRandomFaults(t, seed, faultCount) {
  const config = { 'replica.lag.time.max.ms': 300, 'replica.fetch.wait.max.ms': 50 }
  const set = await startReplicated(t, { config })
  const writers = [1n, 2n, 3n].map((id) => new Writer(set, id))
  const progress = async () => {
    const counts = writers.map(({ acknowledged }) => acknowledged.size)
    await until(() => writers.every(({ acknowledged }, at) => acknowledged.size > counts[at]))
  }
  const step = fc.record({
    fault: fc.constantFrom(...FAULTS),
    id: fc.constantFrom(...IDS),
    other: fc.constantFrom(undefined, ...IDS),
    number: fc.nat(20),
  })
  for (const { fault, id, other, number } of fc.sample(step, { seed, numRuns: faultCount })) {
    await progress()
    const broker = set.broker(id)
    const followers = IDS.filter((follower) => follower !== id)
    const resume = stallFetches(t, broker, ...followers.slice(0, number % 3))
    if (fault === 'elect') await set.electPreferred()
    await setTimeout(fault === 'stall' ? 30 * number : number)
    const second = other === id || other === undefined ? undefined : set.broker(other)
    if (fault !== 'stall' && fault !== 'elect') {
      await Promise.all([fault === 'stop' ? broker.stop() : broker.kill(), second?.stop()])
      if (fault === 'wipe') rmSync(broker.dataDir, { recursive: true })
      if (fault === 'loseTail' && existsSync(set.folder(id))) loseTail(set, id, number)
      resume()
      await Promise.all([broker.start(), second?.start()])
    } else {
      resume()
    }
    // Until then, another loss would be the second.
    if (fault === 'wipe' || fault === 'loseTail') await set.untilIsr(...IDS)
  }
  await progress()
  for (const writer of writers) writer.isStopping = true
  await Promise.all(writers.map(({ ended }) => ended))
  await set.assertSameLogs(...IDS)
  const acknowledged = writers.flatMap((writer) => [...writer.acknowledged])
  t.deepEqual(
    [...(await set.values()).entries()],
    acknowledged.toSorted(([a], [b]) => a - b),
  )
}

function loseTail(set, id, count) {
  set.keepOnlyBatches(id, Math.max(0, parseBatches(set.storedBytes(id)).length - count))
}
