import { type Contents, inspect } from './cluster.js'
import { decodeEntry, decodeHead, entryPath, HEAD, type Head } from './nodes.js'
import type { Node, Session } from './session.js'

/** For the snapshot on disk, whose image may be some reads behind. */
const REMEMBERED_APPENDS = 1024

/** A place in the log, and the append that ended there. */
export type Position = Pick<Head, 'endOffset' | 'appendId'>

/** What a broker has seen of its cluster. It follows no ZooKeeper that has forgotten any of it. */
export class History {
  readonly clusterId: string
  readonly #appendIds = new Map<number, string | undefined>()
  #endOffset = 0

  constructor(clusterId: string, seen?: Position) {
    this.clusterId = clusterId
    if (seen) this.note(seen)
  }

  appendIdAt(endOffset: number): string | undefined {
    return this.#appendIds.get(endOffset)
  }

  /** Reads the head. If it is not this history's, the session ends and this rejects. */
  async readHead(session: Session): Promise<{ head: Head; node: Node }> {
    // What is seen while the read is under way may be newer than its answer.
    const seenOffset = this.#endOffset
    const node = await session.require(HEAD)
    const head = decodeHead(node)
    const problem = this.#problemWith({ kind: 'klamm', head }, seenOffset)
    if (problem !== undefined) throw session.end(`its path ${problem}`)
    this.note(head)
    return { head, node }
  }

  note({ endOffset, appendId }: Position): void {
    if (endOffset < this.#endOffset) return
    this.#endOffset = endOffset
    this.#appendIds.set(endOffset, appendId)
    const [oldest = 0] = this.#appendIds.keys()
    if (this.#appendIds.size > REMEMBERED_APPENDS) this.#appendIds.delete(oldest)
  }

  #problemWith(contents: Contents, seenOffset = this.#endOffset): string | undefined {
    if (contents.kind === 'empty')
      return `is empty, but this broker belongs to cluster ${this.clusterId}`
    if (contents.kind !== 'klamm') return `has ${contents.path}, but no Klamm cluster`
    const { clusterId, endOffset } = contents.head
    if (clusterId !== this.clusterId) {
      return `holds cluster ${clusterId}, but this broker belongs to cluster ${this.clusterId}`
    }
    if (endOffset >= seenOffset) return undefined
    return `has lost metadata: it ends at offset ${endOffset}, but this broker has read up to ${seenOffset}`
  }

  /**
   * Finishes the sentence "The path ...", unless it holds this history. It also finds a log that went
   * back to an old backup, and has since grown past this broker's offset.
   */
  async check(session: Session): Promise<string | undefined> {
    const offset = this.#endOffset - 1
    const appendId = this.appendIdAt(this.#endOffset)
    const [contents, last] = await Promise.all([inspect(session), session.get(entryPath(offset))])
    const problem = this.#problemWith(contents)
    if (problem !== undefined || !last || appendId === undefined) return problem
    if (decodeEntry(offset, last)[0].appendId === appendId) return undefined
    return `has lost metadata: offset ${offset} is no longer what this broker read there`
  }
}
