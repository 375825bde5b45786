// The real engine and its model, each with one log behind the product's own NativeLog.

import { BrokerConfig } from '#dist/config/broker-config.js'
import { AppendQueue } from '#dist/native/append-queue.js'
import { Engine } from '#dist/native/engine.js'
import { Jobs } from '#dist/native/jobs.js'
import { NativeLog } from '#dist/native/native-log.js'
import { FetchApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { decodeRequestHeader, encodeResponseHeader } from '#dist/protocol/headers.js'

import { buildBatch, parseBatches } from '../support/batches.mjs'
import { produceRequest } from '../support/requests.mjs'
import { markerBatch } from '../support/transactions.mjs'
import { Disk } from './model/disk.mjs'
import { Engine as ModelEngine } from './model/engine.mjs'
import { running } from './scheduler.mjs'

const NAME = { topic: 'a', topicId: 'B'.repeat(22), partition: 0 }
const VERSION = 8
const ignore = () => {}

function bytesOf({ records, timestampMs: timestamp, marker, ...batch }) {
  const { producerId, producerEpoch, baseSequence, isTransactional: transactional } = batch
  const contents = marker ? parseBatches(markerBatch({ ...batch, ...marker }))[0].records : records
  return buildBatch({
    records: contents.map(({ key, value }) => ({ key, value, timestamp })),
    baseOffset: Math.max(batch.baseOffset, 0),
    partitionLeaderEpoch: batch.leaderEpoch,
    control: marker !== undefined,
    producerId,
    producerEpoch,
    baseSequence,
    transactional,
  })
}

/** Records reach a log only in a frame, so the engine dials itself. */
export class RealLog {
  #advancedMs = 0
  #onRequest

  constructor(dataDir) {
    const settings = { 'log.dirs': dataDir, 'producer.id.expiration.ms': String(2 ** 31 - 1) }
    this.config = BrokerConfig.from({ ...settings, 'num.io.threads': '1' })
  }

  async open(topicConfig) {
    const sink = {
      onRequest: (slot, _connection, envelope) => this.#onRequest(slot, envelope),
      onHangUp: ignore,
      onDisconnect: ignore,
    }
    const onWake = () => {
      while (engine === this.engine) {
        engine.jobs.complete(Infinity)
        engine.peers.drain()
        engine.requests.drain(sink)
        engine.replies.flush()
        if (engine.control.sleep()) break
      }
    }
    const engine = new Engine(this.config, { onWake, onReply: ignore, onDiskError: ignore }, false)
    this.engine = engine
    engine.control.advanceClock(this.#advancedMs)
    const port = engine.control.bind('127.0.0.1', 0)
    engine.control.startNetwork()
    this.peer = engine.peers.connect('127.0.0.1', port, { onClose: ignore })
    this.log = await engine.openLog(NAME, topicConfig)
  }

  close(isClean) {
    if (isClean) this.engine.control.close(1)
    else this.engine?.control.abandon()
    this.engine = undefined
  }

  advanceClock(ms) {
    this.#advancedMs += ms
    this.engine.control.advanceClock(ms)
  }

  withProduced(batch, use) {
    this.#exchange(ProduceApi, produceRequest('a', bytesOf(batch)), ignore, (frame, request) => {
      use(frame, request.topicData[0].partitionData[0].records)
      return { responses: [], throttleTimeMs: 0 }
    })
  }

  withFetched(batches, use) {
    const offsets = { highWatermark: 0, lastStableOffset: 0, logStartOffset: 0 }
    const records = Buffer.concat(batches.map(bytesOf))
    const data = { partitionIndex: 0, errorCode: 0, ...offsets, abortedTransactions: null, records }
    const responses = [{ topic: 'a', partitions: [data] }]
    const done = (response, frame) => use(frame, response.responses[0].partitions[0].records)
    this.#exchange(FetchApi, {}, done, () => ({
      throttleTimeMs: 0,
      errorCode: 0,
      sessionId: 0,
      responses,
    }))
  }

  #exchange(api, request, done, answer) {
    this.#onRequest = (slot, envelope) => {
      const { correlationId } = decodeRequestHeader(envelope)
      const response = answer(slot, api.codec.decodeRequest(envelope, VERSION))
      this.engine.replies.send(slot, {
        encode(writer) {
          encodeResponseHeader(writer, api, VERSION, correlationId)
          api.codec.encodeResponse(writer, VERSION, response)
        },
      })
    }
    this.peer.send(api, VERSION, request, done)
  }
}

export class ModelLog {
  #advancedMs = 0

  constructor(random) {
    const watcher = new Proxy({}, { get: () => ignore })
    this.disk = new Disk(1, watcher, () => Date.now() + this.#advancedMs)
    const after = (_ms, callback) => queueMicrotask(callback)
    this.process = { after, broker: { disk: this.disk, world: { random } } }
  }

  /** For choosing calls that make sense. */
  get state() {
    return this.disk.find(NAME)
  }

  async open(topicConfig) {
    running.process = this.process
    const engine = new ModelEngine({}, () => {
      do jobs.complete(Infinity)
      while (!engine.sleep())
    })
    const jobs = new Jobs(engine, ignore)
    this.engine = engine
    this.appends = new AppendQueue(engine, jobs)
    this.log = await NativeLog.open(engine, jobs, this.appends, NAME, topicConfig)
  }

  close(isClean) {
    if (isClean) this.engine.close(1)
    else this.engine.abandon()
  }

  advanceClock(ms) {
    this.#advancedMs += ms
  }

  withProduced(batch, use) {
    this.#with('producedBatch', batch, use)
  }

  withFetched(batches, use) {
    this.#with('fetchedBatches', batches, use)
  }

  #with(method, content, use) {
    this.engine[method] = () => content
    use(0, { ref: 0, length: 1 })
    this.appends.flush()
  }
}
