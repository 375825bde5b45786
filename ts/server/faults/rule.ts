// What a test can ask to happen to the next requests, and the check of that.

import { type AnyHandler, allHandlers } from '../../apis/registry.js'
import { ChannelApi } from '../../controller/runtime/channel-api.js'
import { didYouMean } from '../../logging/did-you-mean.js'
import { quoted } from '../../logging/printable.js'
import { AwaitedMembersApi, BrokerFiguresApi } from '../../protocol/console-apis.js'
import { ErrorCode } from '../../protocol/errors.js'

export const MAX_DELAY_MS = 3_600_000

/** Plain data, so that it can come from another thread. */
export interface Rule {
  /** Kafka's name, such as `Produce`. */
  readonly api: string
  readonly topic?: string | undefined
  readonly clientId?: string | undefined
  /** Its first element counts the requests left. On shared memory, brokers share the count. */
  readonly remaining: Int32Array
  /** `error` is Kafka's name, such as `NOT_LEADER_OR_FOLLOWER`. */
  readonly action: { readonly error: string } | { readonly delayMs: number }
}

export interface CheckedRule extends Omit<Rule, 'api' | 'action'> {
  readonly apiKey: number
  readonly action: { readonly errorCode: number } | { readonly delayMs: number }
}

/** A login is answered before any handler, and only brokers and the console use the others. */
const UNREACHABLE_APIS = [
  'SaslHandshake',
  'SaslAuthenticate',
  ChannelApi.name,
  BrokerFiguresApi.name,
  AwaitedMembersApi.name,
]

/** Those whose answer has an error for each topic. */
const APIS_WITH_TOPICS = [
  'AddPartitionsToTxn',
  'AlterConfigs',
  'CreatePartitions',
  'CreateTopics',
  'DeleteRecords',
  'DeleteTopics',
  'DescribeConfigs',
  'DescribeProducers',
  'DescribeTopicPartitions',
  'Fetch',
  'IncrementalAlterConfigs',
  'ListOffsets',
  'Metadata',
  'OffsetCommit',
  'OffsetDelete',
  'OffsetFetch',
  'OffsetForLeaderEpoch',
  'Produce',
  'TxnOffsetCommit',
]

/** Throws a TypeError that names what cannot be honoured. */
export function checkRule({ api, topic, clientId, remaining, action }: Rule): CheckedRule {
  const apiKey = handlerNamed(api).api.key
  if (topic !== undefined && !APIS_WITH_TOPICS.includes(api)) {
    throw new TypeError(
      `${api} requests cannot be matched by topic (${quoted(topic)}). ` +
        `These can: ${APIS_WITH_TOPICS.join(', ')}.`,
    )
  }
  return { apiKey, topic, clientId, remaining, action: checkAction(action) }
}

function handlerNamed(name: string): AnyHandler {
  if (UNREACHABLE_APIS.includes(name)) {
    throw new TypeError(`${name} requests cannot be failed or delayed.`)
  }
  const handlers = allHandlers()
  const found = handlers.find(({ api }) => api.name === name)
  if (found !== undefined) return found
  const names = handlers.map(({ api }) => api.name)
  throw new TypeError(`Klamm serves no API named ${quoted(name)}.${didYouMean(name, names)}`)
}

function checkAction(action: Rule['action']): CheckedRule['action'] {
  if ('delayMs' in action) {
    if (action.delayMs >= 0 && action.delayMs <= MAX_DELAY_MS) return action
    throw new TypeError(`A delay must be from 0 to ${MAX_DELAY_MS} ms, not ${action.delayMs}.`)
  }
  const { error } = action
  const codes = new Map<string, number>(Object.entries(ErrorCode))
  codes.delete('NONE')
  const errorCode = codes.get(error)
  if (errorCode !== undefined) return { errorCode }
  throw new TypeError(
    `Kafka has no error named ${quoted(error)}.${didYouMean(error, codes.keys())}`,
  )
}
