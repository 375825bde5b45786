// Requests of every API and version, with values near those that a broker knows, for the property
// test and the fuzzer.

import fc from 'fast-check'

import { handlerFor } from '#dist/apis/registry.js'
import { MetadataApi } from '#dist/protocol/generated/apis.js'
import { LAYOUTS } from '../protocol/messages.mjs'
import { buildBatch } from './batches.mjs'
import { framed } from './bytes.mjs'
import { encodeFrame } from './client.mjs'

const NAMES = ['t', 't', 't', 'u', '', 'consumer', 'User:t', 'retention.ms', '__consumer_offsets']
const NUMBERS = [0, 0, 0, 1, 1, 2, -1, -2, 100, 10_000]
/** A request may rightly wait for minutes. Its connection is then dropped. */
const PATIENCE_MS = 10

export const BROKER_OPTIONS = {
  topics: { t: { partitions: 2 } },
  config: {
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
  },
}

/** Most values of a random message would be refused at the first check. */
function tame(value, field, next) {
  if (Array.isArray(value)) return value.map((element) => tame(element, field, next))
  if (Buffer.isBuffer(value)) {
    return field === 'records' ? buildBatch({ records: [{ key: 'k', value: 'v' }] }) : value
  }
  if (value !== null && typeof value === 'object') {
    return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, tame(v, k, next)]))
  }
  const choice = next()
  if (choice % 8 === 0) return value
  const pick = (choices) => choices[(choice >> 3) % choices.length]
  if (typeof value === 'bigint') return BigInt(pick(NUMBERS))
  if (typeof value === 'number') return pick(NUMBERS)
  const isUuid = typeof value === 'string' && /^[\w-]{22}$/.test(value)
  return typeof value === 'string' && !isUuid ? pick(NAMES) : value
}

/** One arbitrary for each version of each API that is served. It gives requests without a size. */
export const REQUESTS = LAYOUTS.filter(
  ({ api, kind }) => kind === 'Request' && handlerFor(api.key),
).map(({ api, version, arbitrary }) =>
  fc.tuple(arbitrary, fc.infiniteStream(fc.nat(1 << 16))).map(([request, choices]) => {
    const tamed = tame(request, '', () => choices.next().value)
    return Buffer.from(encodeFrame(api, version, tamed).subarray(4))
  }),
)

/** Sends each on a connection of its own, and throws if that has brought out a fault. */
export async function sendAll(broker, requests) {
  for (const request of requests) {
    const { socket, closed } = await broker.connect()
    socket.removeAllListeners('data').once('data', () => socket.resetAndDestroy())
    socket.setTimeout(PATIENCE_MS, () => socket.resetAndDestroy())
    socket.write(framed(request))
    await closed
  }
  const probe = await broker.connect()
  await probe.send(MetadataApi, 12, { topics: [] })
  probe.socket.resetAndDestroy()
  const fault = broker.logs.splice(0).find(({ level }) => level === 'error')
  if (fault) throw new Error(`${fault.msg}: ${fault.api} v${fault.version}`, { cause: fault.err })
}
