import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import { aborted } from '../aborts.js'
import { fetchOffsets } from '../admin/group-offsets.js'
import type { Isolation } from '../admin/list-offsets.js'
import type { ClusterClient } from '../cluster-client.js'
import { ConnectionError } from '../errors.js'
import type { Notify } from '../outages.js'
import { TopicLeaders } from '../topic-leaders.js'
import { isAtEnd, type ConsumedRecord, type Cursor } from './cursor.js'
import { Fetcher } from './fetcher.js'
import { GroupMember } from './group-member.js'
import { OffsetFinder, type Start } from './offset-finder.js'
import { slicesOf, type Slice } from './slices.js'
import { Tenure } from './tenure.js'

/** After a stop, how long the sink may take over the records that it has. */
const SINK_GRACE_MS = 1000
/** After a stop or a failure, for the last commit and leaving together. */
const LEAVE_GRACE_MS = 5000

export interface ConsumeOptions {
  readonly topic: string
  /** In a group, only for partitions that have no committed offset. */
  readonly start: Start
  /** All of them, new ones too, if left out. A group takes no notice of it. */
  readonly partitions?: readonly number[] | undefined
  readonly groupId?: string | undefined
  /** The default is read_uncommitted, as in Java. */
  readonly isolation?: Isolation | undefined
  readonly recordsMax?: number | undefined
  /** The end is where each partition ended when reading it began. */
  readonly stopsAtEnd?: boolean | undefined
  readonly signal: AbortSignal
  /** Records count as read, and may be committed, once it resolves. Reading waits for it. */
  sink(records: readonly ConsumedRecord[]): Promise<void>
  /** From now on, no new record of these partitions is missed. */
  onReading?(partitions: readonly number[]): void
  readonly notify: Notify
}

/** Reads one topic into a sink. Gives false if the signal ended it. */
export async function consumeTopic(
  client: ClusterClient,
  options: ConsumeOptions,
): Promise<boolean> {
  const opening = TopicLeaders.open(client, options.topic)
  const leaders = await Promise.race([opening, aborted(options.signal)])
  return leaders !== undefined && new Consumer(client, leaders, options).run()
}

class Consumer {
  readonly #isolation: Isolation
  readonly #finder: OffsetFinder
  readonly #member: GroupMember | undefined
  readonly #stop = new AbortController()
  #tenure: Tenure | undefined
  #lastDelivery: Promise<void> = Promise.resolve()
  #recordsLeft: number

  constructor(
    private readonly client: ClusterClient,
    private readonly leaders: TopicLeaders,
    private readonly options: ConsumeOptions,
  ) {
    const { groupId, notify, recordsMax = Infinity } = options
    this.#isolation = options.isolation ?? 'read_uncommitted'
    this.#finder = new OffsetFinder(client, leaders, this.#isolation, notify)
    this.#member = groupId === undefined ? undefined : new GroupMember(client, leaders, groupId)
    this.#recordsLeft = recordsMax
  }

  async run(): Promise<boolean> {
    const reading = this.#member ? this.#readInGroup(this.#member) : this.#readAlone()
    // Whatever else the reading waits for is abandoned.
    const stopping = aborted(this.options.signal).then(() => {
      this.#stop.abort()
      return Promise.race([this.#lastDelivery, aborted(this.#stop.signal, SINK_GRACE_MS)])
    })
    try {
      await Promise.race([reading, stopping])
    } catch (error) {
      this.#stop.abort()
      await this.#leave().catch((other: unknown) => {
        if (other !== error) this.options.notify(messageOf(other))
      })
      throw error
    }
    const isComplete = !this.#stop.signal.aborted
    await this.#leave()
    return isComplete
  }

  get #isDone(): boolean {
    return this.#stop.signal.aborted || this.#recordsLeft === 0
  }

  async #readAlone(): Promise<void> {
    const { partitions: chosen, start, stopsAtEnd = false } = this.options
    for (const partition of chosen ?? []) this.leaders.checkPartition(partition)
    const all = () => Array.from({ length: this.leaders.partitionCount }, (_, index) => index)
    const cursors = await this.#finder.cursors([...new Set(chosen ?? all())], start, stopsAtEnd)
    const hasGrown = () => !chosen && !stopsAtEnd && this.leaders.partitionCount > cursors.length
    for (;;) {
      await this.#read(cursors, hasGrown)
      if (this.#isDone || !hasGrown()) return
      const added = await this.#finder.cursors(all().slice(cursors.length), 'beginning', false)
      for (const cursor of added) cursors.push(cursor)
    }
  }

  async #readInGroup(member: GroupMember): Promise<void> {
    const { topic, stopsAtEnd = false } = this.options
    const firstCount = this.leaders.partitionCount
    while (!this.#isDone) {
      const generation = await member.join()
      if (this.#isDone) return
      const tenure = (this.#tenure = new Tenure(member, generation))
      await this.leaders.refresh()
      const requireStable = this.#isolation === 'read_committed'
      const all = await fetchOffsets(this.client, member.groupId, requireStable)
      const offsets = all.filter((one) => one.topic === topic)
      const committed = new Map(offsets.map(({ partition, offset }) => [partition, offset]))
      // All that a partition holds is new if it was added while this member ran.
      const added = generation.partitions.filter((partition) => partition >= firstCount)
      const known = new Map([...added.map((partition) => [partition, 0] as const), ...committed])
      const { partitions } = generation
      const cursors = await this.#finder.cursors(partitions, this.options.start, stopsAtEnd, known)
      await tenure.track(cursors, committed)
      await this.#read(cursors, () => tenure.over.aborted)
      if (this.#isDone || (stopsAtEnd && cursors.every(isAtEnd))) return
      await aborted(tenure.over)
      if (!(await tenure.end())) this.options.notify(lostCommit(member))
      this.#tenure = undefined
    }
  }

  async #read(cursors: readonly Cursor[], isInterrupted: () => boolean): Promise<void> {
    const { topic, start, notify } = this.options
    const isOver = () => this.#isDone || isInterrupted()
    if (isOver()) return
    this.options.onReading?.(cursors.map(({ partition }) => partition))
    const fetcher = new Fetcher(this.leaders, cursors, this.#isolation, notify)
    for await (const { cursor, data } of fetcher.fetch(isOver)) {
      if (data.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) {
        // A group's start is Kafka's `auto.offset.reset`.
        await this.#finder.recover(cursor, this.#member && start === 'beginning' ? start : 'end')
        continue
      }
      for (const slice of slicesOf(topic, data, cursor, this.#recordsLeft)) {
        if (isOver()) return
        await (this.#lastDelivery = this.#deliver(cursor, slice))
      }
      if (isOver()) return
    }
  }

  async #deliver(cursor: Cursor, { records, nextOffset, leaderEpoch }: Slice): Promise<void> {
    if (records.length > 0) await this.options.sink(records)
    this.#recordsLeft -= records.length
    cursor.offset = nextOffset
    cursor.leaderEpoch = leaderEpoch
  }

  async #leave(): Promise<void> {
    const member = this.#member
    if (member === undefined) return
    const commitAndLeave = async (): Promise<void> => {
      const committing = this.#tenure?.end() ?? Promise.resolve(true)
      await committing.catch(() => undefined)
      // Its session would expire in any case.
      await member.leave().catch((error: unknown) => this.options.notify(messageOf(error)))
      if (!(await committing)) throw new Error(lostCommit(member))
    }
    const givingUp = aborted(this.#stop.signal, LEAVE_GRACE_MS).then(() => {
      const group = `the group ${quoted(member.groupId)}`
      throw new ConnectionError(`No answer from ${group}, which may read the last records again.`)
    })
    await Promise.race([commitAndLeave(), givingUp])
  }
}

function lostCommit({ groupId }: GroupMember): string {
  return `The group ${quoted(groupId)} went on without this member, and will read its last records again.`
}
