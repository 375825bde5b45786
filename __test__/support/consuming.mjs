// For tests in which a real client consumes in a group, also across the broker's kill -9.

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { CreateTopicsApi } from '#dist/protocol/generated/apis.js'

import { connect } from './client.mjs'
import { spawnKlamm } from './node-process.mjs'
import { batchOf, produce } from './requests.mjs'
import { scratchFolder } from './scratch-folder.mjs'

const RECORDS_PER_PARTITION = 10

/** A topic that a bare client fills. Each value is its record's `partition:offset`. */
export class NumberedTopic {
  /** Every value that has been acknowledged. */
  values = []
  #address

  static async create(address, name, partitions = 3) {
    const client = await connect(address)
    const topics = [{ name, numPartitions: partitions, replicationFactor: 1 }]
    const answer = await client.send(CreateTopicsApi, 7, { topics }).finally(() => client.close())
    assert.equal(errorName(answer.topics[0].errorCode), 'NONE')
    return new NumberedTopic(address, name, partitions)
  }

  constructor(address, name, partitions) {
    this.#address = address
    this.name = name
    this.partitions = Array.from({ length: partitions }, (_, partition) => partition)
  }

  /** The same in every partition. */
  get endOffset() {
    return this.values.length / this.partitions.length
  }

  /** Adds ten records to each partition, and gives their values. */
  async append() {
    const client = await connect(this.#address)
    const added = []
    try {
      for (const partition of this.partitions) {
        const valueAt = (_, index) => `${partition}:${this.endOffset + index}`
        const values = Array.from({ length: RECORDS_PER_PARTITION }, valueAt)
        assert.equal(
          (await produce(client, this.name, batchOf(values), { partition })).error,
          'NONE',
        )
        added.push(...values)
      }
    } finally {
      await client.close()
    }
    this.values.push(...added)
    return added
  }
}

/** A broker in a process of its own. `killAndRestart()` brings it back at the same address. */
export async function startKillableBroker(t, config = {}) {
  const settings = {
    'log.dirs': scratchFolder(t),
    'group.initial.rebalance.delay.ms': 0,
    ...config,
  }
  const overrides = Object.entries(settings).flatMap((entry) => ['--override', entry.join('=')])
  const spawnOn = (port) =>
    spawnKlamm(t, ['start', '--override', `listeners=PLAINTEXT://127.0.0.1:${port}`, ...overrides])
  let klamm = spawnOn(0)
  const [address] = (await klamm.ready()).bootstrapServers
  return {
    address,
    async killAndRestart() {
      klamm.child.kill('SIGKILL')
      t.is((await klamm.ended).signal, 'SIGKILL')
      klamm = spawnOn(new URL(`tcp://${address}`).port)
      await klamm.ready()
    },
  }
}

/**
 * `consume(address, topic, count)` joins a group that starts at the earliest offset, reads until it
 * has that many values, commits, leaves and gives the values.
 */
export async function checkResumeAfterKill(t, consume) {
  const broker = await startKillableBroker(t)
  const topic = await NumberedTopic.create(broker.address, 'events')
  const readWhatIsNew = async () => {
    const added = await topic.append()
    const read = await consume(broker.address, topic.name, added.length)
    t.deepEqual(read.toSorted(), added.toSorted())
  }
  await readWhatIsNew()
  await broker.killAndRestart()
  await readWhatIsNew()
}
