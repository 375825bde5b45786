// The public types of the test kit. They name none of Node's, so they compile without those.

export interface WaitOptions {
  /** The default is 10,000. It is real time, whatever has been faked or advanced. */
  readonly timeoutMs?: number | undefined
}

export interface RecordToWrite {
  readonly key?: string | Uint8Array | null | undefined
  /** Null is a tombstone. */
  readonly value: string | Uint8Array | null
  readonly headers?: Readonly<Record<string, string | Uint8Array | null>> | undefined
  /** The default is the key's partition, as Java's producer chooses it, and 0 without a key. */
  readonly partition?: number | undefined
  /** In milliseconds since 1970. The default is the real time, as a producer's is. */
  readonly timestamp?: number | undefined
}

export interface RecordPosition {
  partition: number
  offset: number
}

export interface ReadRecord<Data = string> extends RecordPosition {
  /** In milliseconds since 1970. */
  timestamp: number
  key: Data | null
  value: Data | null
  /** Of a header that is repeated, the last. */
  headers: Record<string, Data | null>
}

export interface ReadOptions extends WaitOptions {
  /** Waits until there are at least this many records. */
  readonly count?: number | undefined
  /** The default is every partition. */
  readonly partition?: number | undefined
  /** The default is `read_committed`. */
  readonly isolationLevel?: 'read_committed' | 'read_uncommitted' | undefined
}

export interface GroupWaitOptions extends WaitOptions {
  /** Exactly this many, which may be none. The default is at least one. */
  readonly members?: number | undefined
}

export interface LagWaitOptions extends WaitOptions {
  /** The default is those that the group is assigned, or has offsets for. */
  readonly topics?: readonly string[] | undefined
}

export interface ClockOptions {
  /** Members with an open connection count as having sent their heartbeats. The default is false. */
  readonly keepMembers?: boolean | undefined
}

export interface RequestMatch {
  /** Kafka's name for it, such as `Produce`. */
  readonly api: string
  readonly topic?: string | undefined
  readonly clientId?: string | undefined
  /** How many requests. The default is 1. */
  readonly times?: number | undefined
}

export interface RequestFailure extends RequestMatch {
  /** Kafka's name for it, such as `NOT_LEADER_OR_FOLLOWER`. */
  readonly error: string
}

export interface RequestDelay extends RequestMatch {
  readonly ms: number
}

export interface ArmedFault {
  /** How many requests it is still waiting for. */
  readonly remaining: number
}

/** What a broker and a cluster both offer to a test. It needs no login, and no fault reaches it. */
export interface TestKit {
  /** Resolves once every in-sync replica has the records, with the position of each. */
  write(topic: string, records: readonly RecordToWrite[]): Promise<RecordPosition[]>
  /** All of a topic's records, by partition and then by offset. */
  read(
    topic: string,
    options?: ReadOptions & { readonly encoding?: 'utf8' | undefined },
  ): Promise<ReadRecord[]>
  /** The same with keys, values and headers as Buffers. */
  read(
    topic: string,
    options: ReadOptions & { readonly encoding: 'buffer' },
  ): Promise<ReadRecord<Uint8Array>[]>
  /** Empties a topic, or all. Clients and groups go on undisturbed, and so do the offsets. */
  deleteRecords(topic?: string): Promise<void>

  /** Resolves once the group is stable and its members are fetching. */
  waitForGroup(groupId: string, options?: GroupWaitOptions): Promise<void>
  /** Resolves once the group has committed an offset past every record. */
  waitForNoLag(groupId: string, options?: LagWaitOptions): Promise<void>

  /** Returns to the state at the start, on the same ports. It needs a temporary folder. */
  reset(): Promise<void>
  /** Saves all data for the option `snapshot`. The brokers stop for a moment. */
  snapshot(folder: string): Promise<void>
  /** Resolves once what has fallen due has happened. It needs a temporary folder. */
  advanceClock(ms: number, options?: ClockOptions): Promise<void>

  /** Answers the next matching request of a client with an error, and does not carry it out. */
  failNext(fault: RequestFailure): Promise<ArmedFault>
  /** Holds the next matching request of a client back, and then carries it out. */
  delayNext(fault: RequestDelay): Promise<ArmedFault>
  /** Closes the connections of all clients. */
  dropConnections(): Promise<void>
}

/** Calls take effect in the order in which they are made. */
export interface BrokerFaults {
  /** Ends it as a crash would: no flush, no handover and no word to anyone. */
  kill(): Promise<void>
  /** Stops it if it runs, and resolves when it is back at its address and in sync again. */
  restart(): Promise<void>
  /** Its connections stay open, and nothing is answered. */
  pause(): Promise<void>
  /** Resolves when it is in sync again. */
  resume(): Promise<void>
}
