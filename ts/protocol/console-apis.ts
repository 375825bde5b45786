// What the console needs and Kafka's protocol does not tell. As requests like any other, these
// reach every broker and pass its login and ACLs. ApiVersions leaves them out.
import type { Api } from './api.js'

export const CONSOLE_API_VERSION = 0
export const CONSOLE_CLIENT_ID = 'klamm-console'

export interface Durations {
  readonly count: number
  readonly sumMs: number
  /** Over the last minute. */
  readonly p50Ms: number
  readonly p99Ms: number
}

/** Totals of one broker since its start, which name no topic, group or user. */
export interface Figures {
  readonly uptimeMs: number
  readonly messagesIn: number
  readonly bytesIn: number
  readonly bytesOut: number
  readonly produce: Durations
  readonly fetch: Durations
  readonly queue: Pick<Durations, 'count' | 'sumMs'>
  readonly queuedRequests: number
  readonly queuedRequestsMax: number
  readonly handlerIdleShare: number
}

export interface BrokerFiguresResponse {
  readonly errorCode: number
  readonly figures?: Figures
}

export interface AwaitedMembersResponse {
  readonly errorCode: number
  /** The first of those whose JoinGroup or SyncGroup a classic rebalance waits for. */
  readonly memberIds: readonly string[]
  /** With them, clients that have been given an id and are no members yet. */
  readonly count: number
}

export const BrokerFiguresApi = jsonApi<object, BrokerFiguresResponse>(10_001, 'BrokerFigures', {
  decodeRequest: () => ({}),
  encodeRequest: () => undefined,
})

export const AwaitedMembersApi = jsonApi<{ groupId: string }, AwaitedMembersResponse>(
  10_002,
  'AwaitedMembers',
  {
    decodeRequest: (reader) => ({ groupId: reader.string(false) }),
    encodeRequest: (writer, _version, { groupId = '' }) => writer.string(groupId, false),
  },
)

/** The response is JSON in one bytes field. */
function jsonApi<Request, Response>(
  key: number,
  name: string,
  request: Pick<Api<Request, Response>['codec'], 'decodeRequest' | 'encodeRequest'>,
): Api<Request, Response> {
  return {
    key,
    name,
    minVersion: CONSOLE_API_VERSION,
    maxVersion: CONSOLE_API_VERSION,
    firstFlexibleVersion: Infinity,
    codec: {
      ...request,
      encodeResponse: (writer, _version, response) => {
        writer.bytes(Buffer.from(JSON.stringify(response)), false)
      },
      decodeResponse: (reader) => JSON.parse(reader.bytes(false).toString()),
    },
  }
}
