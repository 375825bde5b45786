// A bare client in the simulated network: any request at any version, and no retries.

import { decodeResponseHeader, encodeRequestHeader } from '#dist/protocol/headers.js'
import { Reader } from '#dist/protocol/reader.js'
import { Writer } from '#dist/protocol/writer.js'

import { hostOf } from './broker.mjs'
import { Process } from './scheduler.mjs'

/** Takes a batch from model/batch.mjs for a records field. */
class BatchWriter extends Writer {
  batches

  records(batch, flexible) {
    super.records({ ref: 0, length: batch.sizeBytes }, flexible)
    this.batches ??= new Map()
    this.batches.set(this.offset + this.splicedBytes - batch.sizeBytes, [batch])
  }
}

/** Gives a list of batches for a records field. */
class BatchReader extends Reader {
  constructor({ bytes, records }) {
    super(bytes)
    this.reset(0, bytes.length, true)
    this.batches = records
  }

  nullableRecords(flexible) {
    const range = super.nullableRecords(flexible)
    return range?.length > 0 ? this.batches.get(range.ref) : []
  }
}

const writer = new BatchWriter()
const always = () => true

export class Client {
  /** Whether the network may deliver a request twice. */
  mayRepeat = false
  #connections = new Map()

  constructor(world, name) {
    this.world = world
    this.process = new Process(world.scheduler, name)
  }

  /**
   * Resolves to the answer, or to undefined if the connection ends or is given up on. The request
   * may then still arrive. Calls that are not awaited are pipelined.
   */
  send(brokerId, api, version, request, timeoutMs = 3000) {
    const { end, waiting } = this.#connections.get(brokerId) ?? this.#dial(brokerId)
    writer.reset()
    writer.batches = undefined
    encodeRequestHeader(writer, api, version, 0, this.process.name)
    api.codec.encodeRequest(writer, version, request)
    const bytes = Buffer.from(writer.buffer.subarray(0, writer.offset))
    end.send({ bytes, records: writer.batches, mayRepeat: this.mayRepeat ? always : undefined })
    const timer = this.process.after(timeoutMs, () => this.close(brokerId))
    return new Promise((resolve) => waiting.push({ api, version, timer, resolve }))
  }

  /** The connection to that broker, or else all. */
  close(brokerId) {
    for (const [id, { end, waiting }] of this.#connections) {
      if (brokerId !== undefined && id !== brokerId) continue
      this.#connections.delete(id)
      end.close()
      for (const { timer, resolve } of waiting) {
        timer.cancel()
        resolve(undefined)
      }
    }
  }

  #dial(brokerId) {
    const waiting = []
    const end = this.world.network.dial(this.process, hostOf(brokerId), {
      onOpen() {},
      onClose: () => this.close(brokerId),
      onMessage(message) {
        const { api, version, timer, resolve } = waiting.shift()
        const reader = new BatchReader(message)
        timer.cancel()
        decodeResponseHeader(reader, api, version)
        resolve(api.codec.decodeResponse(reader, version))
      },
    })
    this.#connections.set(brokerId, { end, waiting })
    return { end, waiting }
  }
}
