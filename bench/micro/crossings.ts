import assert from 'node:assert/strict'
import { setImmediate as nextTurn } from 'node:timers/promises'

import type { BrokerConfig } from '#dist/config/broker-config.js'
import { TopicConfig } from '#dist/config/topic-config.js'
import { Engine } from '#dist/native/engine.js'
import type { AppendResult, ReadResult } from '#dist/native/job-result.js'
import type { NativeLog } from '#dist/native/native-log.js'
import type { RequestSink } from '#dist/native/request-queue.js'
import { ErrorCode } from '#dist/protocol/errors.js'
import { ProduceApi } from '#dist/protocol/generated/apis.js'
import { decodeRequestHeader } from '#dist/protocol/headers.js'
import type { Reader } from '#dist/protocol/reader.js'
import type { RecordsRef } from '#dist/protocol/records.js'
import { randomUuid } from '#dist/protocol/uuid.js'

import { showProgress } from '../progress.js'
import { connect, smallBatch } from '../client.js'
import { produceRequest } from './messages.js'
import type { Suite } from './suite.js'

const LEADER_EPOCH = 0
const SET_UP_TIMEOUT_MS = 30_000

function ignore(): void {}

/** Single calls into an engine that has no handlers: this file takes their place. */
export async function timeCrossings(suite: Suite, config: BrokerConfig): Promise<void> {
  const events = { onWake: ignore, onReply: ignore, onDiskError: assert.fail }
  const engine = new Engine(config, events, false)
  try {
    const name = { topic: 'crossings', topicId: randomUuid(), partition: 0 }
    const log = await complete(engine, engine.openLog(name, TopicConfig.resolve(config, {})))
    await complete(engine, log.becomeLeader(LEADER_EPOCH))
    const port = engine.control.bind('127.0.0.1', 0)
    engine.control.startNetwork()

    const noRequests = sinkOf(() => assert.fail('a request came from nowhere'))
    suite.time('boundary: poll an empty request queue', () => engine.requests.drain(noRequests))
    suite.time('boundary: poll for finished jobs, with none', () => engine.jobs.complete(1))

    // Records can be appended only from a request's frame, which lasts as long as its drain.
    const client = await connect(`127.0.0.1:${port}`)
    const request = produceRequest(name.topicId, 1, await smallBatch())
    client.sendOnly(ProduceApi, ProduceApi.maxVersion, request)
    let timed = false
    const sink = sinkOf((frame, _connectionId, envelope) => {
      timeLog(suite, engine, log, frame, recordsOf(envelope))
      timed = true
    })
    await pollUntil(
      () => timed,
      () => engine.requests.drain(sink),
    ).finally(() => client.close())
  } finally {
    engine.control.stopNetwork()
    engine.control.abandon()
  }
}

function timeLog(suite: Suite, engine: Engine, log: NativeLog, frame: number, records: RecordsRef) {
  let calls = 0
  let handedOver = 0
  let pending = false
  /** The engine hands a call to an I/O thread when a segment rolls or the disk seems slow. */
  const finish = () => {
    calls++
    if (pending) handedOver++
    // oxlint-disable-next-line no-unmodified-loop-condition -- the callback of the job clears it
    while (pending) engine.jobs.complete(1)
  }

  const source = { frame, zstdAllowed: true }
  let lastOffset = 0
  const onAppend = (result: AppendResult) => {
    assert.equal(result.errorCode, ErrorCode.NONE)
    lastOffset = result.lastOffset
    pending = false
  }
  const append = () => {
    pending = true
    log.append(source, records, LEADER_EPOCH, onAppend)
    engine.appends.flush()
    finish()
  }
  append()
  suite.time('boundary: append one 100 B record inline', append)

  log.setHighWatermark(LEADER_EPOCH, lastOffset + 1)
  const tail = {
    offset: lastOffset,
    maxBytes: 1 << 20,
    minOneBatch: true,
    isolation: 'highWatermark',
  } as const
  const onRead = (result: ReadResult) => {
    assert.equal(result.errorCode, ErrorCode.NONE)
    const range = result.range()
    assert.equal(range.length, records.length)
    log.releaseRange(range)
    pending = false
  }
  suite.time('boundary: find and release the range at the tail', () => {
    pending = true
    log.read(tail, LEADER_EPOCH, onRead)
    finish()
  })
  showProgress(`${handedOver} of ${calls} appends and reads went to an I/O thread`)
}

function recordsOf(envelope: Reader | undefined): RecordsRef {
  assert.ok(envelope)
  const { apiVersion } = decodeRequestHeader(envelope)
  envelope.skipTaggedFields()
  const { topicData } = ProduceApi.codec.decodeRequest(envelope, apiVersion)
  const records = topicData[0]?.partitionData[0]?.records
  assert.ok(records && 'ref' in records)
  return records
}

function sinkOf(onRequest: RequestSink['onRequest']): RequestSink {
  return {
    onRequest,
    onHangUp: ignore,
    onDisconnect: ignore,
    onNotice: ({ cause }) => assert.fail(cause),
  }
}

async function complete<Value>(engine: Engine, job: Promise<Value>): Promise<Value> {
  let settled = false
  const settle = () => (settled = true)
  job.then(settle, settle)
  await pollUntil(
    () => settled,
    () => engine.jobs.complete(1),
  )
  return job
}

async function pollUntil(isDone: () => boolean, poll: () => void): Promise<void> {
  const deadline = performance.now() + SET_UP_TIMEOUT_MS
  while (!isDone()) {
    assert.ok(performance.now() < deadline, 'the engine did not respond')
    poll()
    await nextTurn()
  }
}
