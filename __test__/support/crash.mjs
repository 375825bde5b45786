// Kills a real broker process under an idempotent load, and checks what it had acknowledged.

import { scratchFolder } from './scratch-folder.mjs'
import { connect } from './client.mjs'
import { spawnKlamm } from './node-process.mjs'
import { batchOf, produce, readAll } from './requests.mjs'
import { MetadataApi } from '#dist/protocol/generated/apis.js'

export const TOPIC = 'crash'
const PARTITIONS = 3
const IN_FLIGHT = 5
const CODECS = ['none', 'none', 'gzip', 'none', 'snappy', 'lz4', 'zstd']

/** Some go inline and some to an I/O thread. */
const valueAt = (sequence) => String(sequence).padEnd(sequence % 11 === 0 ? 20_000 : 50, '.')

export class CrashTest {
  /** For each partition, how many records were acknowledged. One record's sequence is its offset. */
  acknowledged = Array.from({ length: PARTITIONS }, () => 0)
  #t

  static async start(t) {
    const crash = new CrashTest(t, scratchFolder(t))
    await crash.start()
    return crash
  }

  constructor(t, dataDir) {
    this.#t = t
    this.dataDir = dataDir
  }

  async start() {
    const settings = [`num.partitions=${PARTITIONS}`, 'log.segment.bytes=1048576']
    const overrides = settings.flatMap((setting) => ['--override', setting])
    this.klamm = spawnKlamm(this.#t, [
      'start',
      '--port',
      '0',
      '--data-dir',
      this.dataDir,
      ...overrides,
    ])
    ;[this.address] = (await this.klamm.ready()).bootstrapServers
    const client = await connect(this.address)
    await client.send(MetadataApi, 12, { topics: [{ name: TOPIC }], allowAutoTopicCreation: true })
    await client.close()
  }

  /** Like a real producer it starts by resending what was in flight, and here one batch more. */
  async loadAndKill(recordsBeforeKill) {
    let left = recordsBeforeKill
    const write = async (partition) => {
      const client = await connect(this.address)
      let next = Math.max(0, this.acknowledged[partition] - 1)
      const keepSending = async () => {
        for (;;) {
          const baseSequence = next++
          const compression = CODECS[baseSequence % CODECS.length]
          const fields = { producerId: 1n, producerEpoch: 0, baseSequence, compression }
          const answer = await produce(client, TOPIC, batchOf([valueAt(baseSequence)], fields), {
            partition,
          })
          this.#t.like(answer, { error: 'NONE', baseOffset: baseSequence })
          this.acknowledged[partition] = Math.max(this.acknowledged[partition], baseSequence + 1)
          if (--left === 0) this.klamm.child.kill('SIGKILL')
        }
      }
      // The extra batch counts among the five that a broker remembers.
      const ends = await Promise.allSettled(Array.from({ length: IN_FLIGHT - 1 }, keepSending))
      for (const { reason } of ends) this.#t.is(reason.name, 'ConnectionClosedError')
    }
    await Promise.all(this.acknowledged.map((_, partition) => write(partition)))
    this.#t.is((await this.klamm.ended).signal, 'SIGKILL')
  }

  /** Every acknowledged record is at its offset, and none is there twice. */
  async check() {
    const client = await connect(this.address)
    for (const [partition, count] of this.acknowledged.entries()) {
      const values = await readAll(client, TOPIC, { partition })
      this.#t.true(values.length >= count, `${values.length} records are left of ${count}`)
      this.#t.is(
        values.findIndex((value, offset) => value !== valueAt(offset)),
        -1,
      )
    }
    await client.close()
  }
}
