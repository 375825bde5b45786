// What the console's page and its server say to each other. It is no public API: both ship together.
//
// Each route is `POST api/<name>`, relative to the page, with `Content-Type: application/json` and
// an object as its body. The answer is 200 with the route's `response`, or else a `Failure`.
// This file has types only and imports nothing, since the page is built against it too.

export interface Routes {
  /** These three need no login. */
  session: Route<Empty, Session>
  /** Sets the cookie. */
  login: Route<Login, Session>
  logout: Route<Empty, Session>

  cluster: Route<Empty, Cluster>
  brokerSettings: Route<{ readonly brokerId: number }, Settings>
  /** Needs Describe on the cluster. Ask every second or two, and chart the differences. */
  figures: Route<Empty, { readonly brokers: readonly BrokerFigures[] }>
  /** Of one topic, or of all. `filter` is matched against `topic-partition`. */
  partitions: Route<PartitionsQuery, Page<PartitionRow>>

  topics: Route<TopicsQuery, Page<TopicRow>>
  topic: Route<OfTopic, TopicRow>
  topicSettings: Route<OfTopic, Settings>
  createTopic: Route<NewTopic, Empty>
  /** `topicId` spares a topic that has taken the name since the page was drawn. */
  deleteTopic: Route<OfTopic & { readonly topicId: string }, Empty>
  /** Null removes a value, so that the default counts. Gives all settings afterwards. */
  alterTopicSettings: Route<OfTopic & { readonly edits: Dictionary<string | null> }, Settings>

  records: Route<RecordsQuery, RecordsPage>
  /** One record, uncut up to 8 MiB and 10,000 headers. */
  record: Route<OfTopic & Place, ShownRecord>
  produce: Route<NewRecord, Place>

  groups: Route<GroupsQuery, Page<GroupRow> & { readonly isComplete: boolean }>
  group: Route<OfGroup, GroupDetail>
  groupMembers: Route<OfGroup & PageQuery, Page<MemberRow>>
  /** `filter` is matched against `topic-partition`. */
  groupOffsets: Route<GroupOffsetsQuery, Page<OffsetRow>>
  /** A dry run works in read-only mode, and while the group has members. */
  resetOffsets: Route<Reset, ResetResult>
  deleteGroup: Route<OfGroup, Empty>
}

export interface Route<Request, Response> {
  readonly request: Request
  readonly response: Response
}

export type RouteName = keyof Routes
export type RequestOf<Name extends RouteName> = Routes[Name]['request']
export type ResponseOf<Name extends RouteName> = Routes[Name]['response']

export type Empty = Readonly<Record<string, never>>
export type Dictionary<Value> = Readonly<Record<string, Value>>

/** Bytes, as they are in the log. The page decides whether they are text, JSON or neither. */
export type Base64 = string

export interface Failure {
  /** `message` is a sentence for the user. It may quote users' data, so it is shown as text. */
  readonly error: { readonly code: FailureCode; readonly message: string }
}

export type FailureCode =
  /** 400. */
  | 'invalid'
  /** 401: there is no session, or it has ended. */
  | 'login-required'
  /** 401, from `login`. */
  | 'login-failed'
  /** 403: the ACLs say no. */
  | 'denied'
  /** 403: `klamm.console=read-only`. */
  | 'read-only'
  /** 403: the console does not serve this browser, for its Host, Origin, address or lack of TLS. */
  | 'forbidden'
  /** 404. */
  | 'not-found'
  /** 409: the cluster will not do it, as for a name that is taken or a group that has members. */
  | 'refused'
  /** 413. */
  | 'too-large'
  /** 429: try again shortly. */
  | 'busy'
  /** 503: the broker is starting or stopping, or the cluster gave no answer in time. */
  | 'unavailable'
  /** 500. */
  | 'internal'

// Sessions

export type Mechanism = 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512' | 'OAUTHBEARER'

export interface Session {
  readonly version: string
  /** Of the broker that serves the page. */
  readonly nodeId: number
  /** The Kafka listener through which the console acts. */
  readonly listenerName: string
  readonly isReadOnly: boolean
  /** Such as `alice`, or `ANONYMOUS` without SASL. Null means that a login is needed. */
  readonly user: string | null
  /** Empty without SASL. */
  readonly mechanisms: readonly Mechanism[]
  /** Why this browser cannot log in. If it is set, the page shows it in place of the form. */
  readonly loginRefusal: string | null
}

export type Login =
  | {
      readonly mechanism: Exclude<Mechanism, 'OAUTHBEARER'>
      readonly username: string
      readonly password: string
    }
  | { readonly mechanism: 'OAUTHBEARER'; readonly token: string }

// Lists

export interface PageQuery {
  /** A part of the name, in any case. */
  readonly filter?: string | undefined
  /** Rows to skip. */
  readonly offset?: number | undefined
  /** 50 unless given, and at most 500. */
  readonly limit?: number | undefined
}

export interface Page<Row> {
  readonly rows: readonly Row[]
  /** How many rows match, on all pages. */
  readonly total: number
}

// The cluster

export interface Cluster {
  readonly clusterId: string | null
  readonly controllerId: number | null
  readonly brokers: readonly BrokerRow[]
  /** These count what the user may describe, internal topics included. */
  readonly topics: number
  readonly partitions: number
  readonly offlinePartitions: number
  readonly underReplicatedPartitions: number
}

export interface BrokerRow {
  readonly id: number
  readonly address: string | null
  readonly rack: string | null
  /** An unreachable broker is up by the cluster's account, but does not answer the console. */
  readonly state: 'up' | 'down' | 'unreachable'
  readonly leaders: number
  readonly replicas: number
  /** Both null if the broker is not up, or the user may not ask. */
  readonly sizeBytes: number | null
  readonly usableBytes: number | null
}

/** A broker that does not answer is left out. Counters start again when a broker does. */
export interface BrokerFigures {
  readonly brokerId: number
  /** By a steady clock of that broker, so it serves only to divide differences by. */
  readonly uptimeMs: number
  /** Counters. */
  readonly messagesIn: number
  readonly bytesIn: number
  readonly bytesOut: number
  readonly produce: RequestFigures
  /** Of consumers. The time includes their wait for new records. */
  readonly fetch: RequestFigures
  /** Of requests of every kind, for their time in the request queue. */
  readonly queue: Pick<RequestFigures, 'count' | 'sumMs'>
  /** Requests that wait now, and `queued.max.requests`. */
  readonly queuedRequests: number
  readonly queuedRequestsMax: number
  /** From 0 to 1, over the last few seconds. */
  readonly handlerIdleShare: number
}

export interface RequestFigures {
  /** Counters: the quotient of their differences is the mean time in between. */
  readonly count: number
  readonly sumMs: number
  /** Over the last minute. */
  readonly p50Ms: number
  readonly p99Ms: number
}

export interface PartitionsQuery extends PageQuery {
  readonly topic?: string | undefined
  /** Those with a replica on this broker. */
  readonly brokerId?: number | undefined
  /** Those that are offline or under-replicated. */
  readonly isTroubledOnly?: boolean | undefined
}

export interface PartitionRow {
  readonly topic: string
  readonly partition: number
  /** Null while it is offline, and then so are the offsets. */
  readonly leader: number | null
  readonly replicas: readonly number[]
  readonly isr: readonly number[]
  readonly startOffset: number | null
  readonly endOffset: number | null
  /** Of the leader's log. Null if the user may not ask. */
  readonly sizeBytes: number | null
}

// Topics

export interface OfTopic {
  readonly topic: string
}

export interface TopicsQuery extends PageQuery {
  readonly includeInternal?: boolean | undefined
}

export interface TopicRow {
  readonly name: string
  readonly id: string
  readonly isInternal: boolean
  readonly partitionCount: number
  readonly replicationFactor: number
  readonly offlinePartitions: number
  readonly underReplicatedPartitions: number
  /** Offsets between start and end, so markers and compacted records count too. */
  readonly records: number
  /** Of the leaders' logs. Null if the user may not ask. */
  readonly sizeBytes: number | null
}

export interface Settings {
  /** In the order of the names. */
  readonly settings: readonly SettingRow[]
}

export interface SettingRow {
  readonly name: string
  /** Null if it has none, or if it is a secret. */
  readonly value: string | null
  /** Where it is set. `static` is a broker's own file. */
  readonly source: 'topic' | 'broker' | 'cluster' | 'static' | 'default'
  readonly isReadOnly: boolean
  readonly isSensitive: boolean
}

/** What is left out follows the broker's settings. */
export interface NewTopic extends OfTopic {
  readonly partitionCount?: number | undefined
  readonly replicationFactor?: number | undefined
  readonly settings?: Dictionary<string> | undefined
}

// Records

export interface Place {
  readonly partition: number
  readonly offset: number
}

export type RecordsStart =
  /** Backwards from the end: the newest first. */
  | { readonly at: 'newest' }
  /** These three go forwards, up to the end as it was at the first page. */
  | { readonly at: 'oldest' }
  | { readonly at: 'offset'; readonly offset: number }
  | { readonly at: 'time'; readonly timeMs: number }
  /**
   * Forwards from the end, for ever. The first answer is empty and comes at once. Each later one
   * waits a few seconds for records, and always has a cursor.
   */
  | { readonly at: 'tail' }

export interface RecordsQuery extends OfTopic {
  /** All unless given. */
  readonly partition?: number | undefined
  readonly start: RecordsStart
  /** From the last answer, with the rest of the query unchanged. */
  readonly cursor?: string | undefined
  /** 50 unless given, and at most 500. */
  readonly limit?: number | undefined
  readonly search?: Search | undefined
  /** Leaves out aborted transactions, and stops at an open one. False unless given. */
  readonly isCommittedOnly?: boolean | undefined
}

export interface Search {
  /** Plain text, in any case. With `isHex`, bytes such as `00 ff`. */
  readonly text: string
  readonly isHex?: boolean | undefined
  /** All three unless given. */
  readonly in?: 'key' | 'value' | 'headers' | undefined
}

export interface RecordsPage {
  /** In the order of the scan: by offset within a partition, and by time between partitions. */
  readonly records: readonly ShownRecord[]
  /**
   * Null once all has been read. A scan is bounded in bytes and time, so a page may be short or
   * empty and still have one.
   */
  readonly cursor: string | null
  /** By this request alone. */
  readonly scannedRecords: number
  readonly scannedBytes: number
  /** Offsets that the cursor has yet to pass. */
  readonly remainingRecords: number
  /** The first 100 of those that could not be read, for want of a leader. */
  readonly offlinePartitions: readonly number[]
}

export interface ShownRecord extends Place {
  readonly timestampMs: number
  readonly hasLogAppendTime: boolean
  readonly key: Bytes | null
  readonly value: Bytes | null
  readonly headers: readonly { readonly key: Bytes; readonly value: Bytes | null }[]
  /** May be more than `headers` has. */
  readonly headerCount: number
  /** Some bytes or headers are missing. The route `record` gives them. */
  readonly isCut: boolean
}

export interface Bytes {
  /** In a list, the first 2 KiB at most. A cut may split a character. */
  readonly base64: Base64
  /** Of the whole. */
  readonly sizeBytes: number
}

export interface NewRecord extends OfTopic {
  /** By the key's hash unless given, as Kafka's Java client does it. */
  readonly partition?: number | undefined
  readonly key: Base64 | null
  readonly value: Base64 | null
  readonly headers?: readonly { readonly key: string; readonly value: Base64 | null }[] | undefined
}

// Groups

export interface OfGroup {
  readonly groupId: string
}

export interface GroupsQuery extends PageQuery {
  /** Those with an offset in this topic. */
  readonly topic?: string | undefined
}

export interface GroupRow extends OfGroup {
  /** `classic` or `consumer` (KIP-848). */
  readonly type: string
  /** `consumer`, `connect` and so on. Empty for a group that has only ever held offsets. */
  readonly protocolType: string
  /** `Stable`, `Empty`, `PreparingRebalance`, `CompletingRebalance`, `Assigning`, `Reconciling`. */
  readonly state: string
  readonly coordinator: number
  /** Null if the user may list the group and not describe it. */
  readonly memberCount: number | null
  /** Null if none is known. */
  readonly lag: number | null
}

export interface GroupDetail extends Omit<GroupRow, 'coordinator'> {
  readonly coordinator: number | null
  readonly assignor: string | null
  /** Those that it has offsets or assignments in: the first 500 by name. */
  readonly topics: readonly { readonly topic: string; readonly lag: number | null }[]
  /** Empty if nothing holds the group up. */
  readonly findings: readonly Finding[]
}

/** A reason why a group is not moving. */
export interface Finding {
  readonly kind:
    | 'no-members'
    | 'idle-members'
    | 'rebalance-waits'
    | 'open-transaction'
    | 'offline-partition'
  /** Whole sentences, which name the member, transaction or partition and say what would help. */
  readonly message: string
  /** What it is about, for links and marks: at most 20 of each. */
  readonly memberIds: readonly string[]
  readonly partitions: readonly { readonly topic: string; readonly partition: number }[]
  readonly transactionalId: string | null
}

export interface MemberRow {
  readonly memberId: string
  readonly instanceId: string | null
  readonly clientId: string
  readonly host: string
  readonly assignment: readonly { readonly topic: string; readonly partitions: readonly number[] }[]
  /** Over its partitions. Null if none is known. */
  readonly lag: number | null
}

export interface GroupOffsetsQuery extends OfGroup, PageQuery {
  /** By `partition` unless given. `lag` puts the largest first. */
  readonly sort?: 'partition' | 'lag' | undefined
}

export interface OffsetRow {
  readonly topic: string
  readonly partition: number
  readonly committedOffset: number | null
  /** Both null while the partition is offline. */
  readonly startOffset: number | null
  readonly endOffset: number | null
  readonly lag: number | null
  readonly memberId: string | null
}

export type ResetTarget =
  | { readonly to: 'earliest' | 'latest' }
  | { readonly to: 'offset'; readonly offset: number }
  | { readonly to: 'time'; readonly timeMs: number }
  | { readonly to: 'shift'; readonly by: number }

export interface Reset extends OfGroup {
  readonly target: ResetTarget
  /** Every topic that the group has offsets in, unless given. */
  readonly topic?: string | undefined
  /** Of `topic`. All unless given. */
  readonly partitions?: readonly number[] | undefined
  readonly isDryRun: boolean
}

/** `rows` has the first 500. */
export type ResetResult = Page<{
  readonly topic: string
  readonly partition: number
  readonly previousOffset: number | null
  readonly offset: number
  /** The target lies outside the log, so `offset` is the log's start or end. */
  readonly isClamped: boolean
}>
