import { randomUuid } from '../../protocol/uuid.js'
import { fenced, type StoredSnapshot } from '../metadata-store.js'
import { conflict } from './log-reader.js'
import {
  CHUNKS,
  type Chunks,
  CONTROLLER,
  CONTROLLER_EPOCH,
  createChunks,
  createEntry,
  encodeHead,
  entryPath,
  HEAD,
  type Head,
  MAX_PAYLOAD_BYTES,
} from './nodes.js'
import type { Operation, Session } from './session.js'

/** Even with the longest chroot, this many deletions fit one write. */
const DELETIONS_PER_WRITE = 1000

/** What a controller needs to write without reading first. */
export interface Term {
  readonly epoch: number
  /** Of the node that holds the epoch. Every write checks it. */
  readonly epochVersion: number
  readonly head: Head
  readonly headVersion: number
}

/** The writes of one controller epoch in one session. Only one call may run at a time. */
export class LogWriter {
  readonly epoch: number
  readonly #fence: readonly Operation[]
  #head: Head
  #headVersion: number

  constructor(
    readonly session: Session,
    term: Term,
  ) {
    this.epoch = term.epoch
    this.#head = term.head
    this.#headVersion = term.headVersion
    this.#fence = [
      { type: 'check', path: CONTROLLER_EPOCH, version: term.epochVersion },
      { type: 'check', path: CONTROLLER },
    ]
  }

  get head(): Head {
    return this.#head
  }

  /** A second call with the same `appendId` writes only what the first did not. */
  async append(appendId: string, offset: number, batches: readonly Uint8Array[]): Promise<void> {
    const landed = this.#head.appendId === appendId ? this.#head.endOffset - offset : 0
    if (offset + landed !== this.#head.endOffset) throw conflict(offset, this.#head)
    let entries: Operation[] = []
    let bytes = 0
    const commit = async () => {
      await this.#moveHead({ endOffset: this.#head.endOffset + entries.length, appendId }, entries)
      entries = []
      bytes = 0
    }
    for (const batch of batches.slice(landed)) {
      const at = this.#head.endOffset + entries.length
      const entry =
        batch.length > MAX_PAYLOAD_BYTES
          ? createEntry(at, { appendId, chunks: await this.#stage(at, batch) })
          : createEntry(at, { appendId }, batch)
      const size = this.session.sizeOf(entry)
      if (entries.length > 0 && bytes + size > MAX_PAYLOAD_BYTES) await commit()
      entries.push(entry)
      bytes += size
    }
    if (entries.length > 0) await commit()
  }

  async saveSnapshot({ endOffset, data }: StoredSnapshot): Promise<void> {
    if (endOffset > this.#head.endOffset) throw conflict(endOffset, this.#head)
    if (endOffset > this.#head.startOffset) {
      const snapshot = await this.#stage(endOffset, data)
      await this.#moveHead({ startOffset: endOffset, snapshot }, [])
    }
    await this.#sweep()
  }

  async resign(): Promise<void> {
    await this.session.write([...this.#fence, { type: 'delete', path: CONTROLLER }])
  }

  /** Deletes what the snapshot has replaced, and what earlier controllers left half done. */
  async #sweep(): Promise<void> {
    const { startOffset } = this.#head
    for (let from = this.#head.sweptOffset; from < startOffset; from = this.#head.sweptOffset) {
      const length = Math.min(startOffset - from, DELETIONS_PER_WRITE)
      const paths = Array.from({ length }, (_, index) => entryPath(from + index))
      await this.#moveHead({ sweptOffset: from + length }, await this.#deletionsOf(paths))
    }
    const names = await this.session.list(CHUNKS)
    const unused = names.filter((name) => Number.parseInt(name) < startOffset)
    while (unused.length > 0) {
      const paths = unused.splice(0, DELETIONS_PER_WRITE).map((name) => `${CHUNKS}/${name}`)
      await this.#write(await this.#deletionsOf(paths))
    }
  }

  /** One node that is gone already would fail the whole write, at every snapshot from then on. */
  async #deletionsOf(paths: readonly string[]): Promise<Operation[]> {
    const nodes = await Promise.all(paths.map((path) => this.session.get(path)))
    return paths.filter((_, index) => nodes[index]).map((path) => ({ type: 'delete', path }))
  }

  async #stage(offset: number, data: Uint8Array): Promise<Chunks> {
    const [chunks, creations] = createChunks(offset, randomUuid(), data)
    await Promise.all(creations.map((creation) => this.#write([creation])))
    return chunks
  }

  async #moveHead(changes: Partial<Head>, operations: readonly Operation[]): Promise<void> {
    const head = { ...this.#head, ...changes }
    const version = this.#headVersion
    await this.#write([{ type: 'set', path: HEAD, data: encodeHead(head), version }, ...operations])
    this.#head = head
    this.#headVersion = nextVersion(version)
  }

  async #write(operations: readonly Operation[]): Promise<void> {
    const refusal = await this.session.write([...this.#fence, ...operations])
    if (!refusal) return
    if (this.#fence.some(({ path }) => path === refusal.path)) throw fenced(this.epoch)
    throw this.session.end(`${refusal.path} was changed by something other than the controller`)
  }
}

/** A node's version is a 32-bit number that wraps, and skips the -1 that stands for any. */
export function nextVersion(version: number): number {
  return version === -2 ? 0 : (version + 1) | 0
}
