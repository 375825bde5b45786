import { type Contents, inspect } from './cluster.js'
import { decodeEntry, decodeHead, entryPath, HEAD, type Head } from './nodes.js'
import type { Node, Session } from './session.js'

/** What a broker has seen of its cluster. It follows no ZooKeeper that has forgotten any of it. */
export class History {
  readonly clusterId: string
  #endOffset: number
  #appendId: string | undefined

  constructor(clusterId: string, endOffset: number) {
    this.clusterId = clusterId
    this.#endOffset = endOffset
  }

  /** Reads the head. If it is not this history's, the session ends and this rejects. */
  async readHead(session: Session): Promise<{ head: Head; node: Node }> {
    // What is seen while the read is under way may be newer than its answer.
    const seenOffset = this.#endOffset
    const node = await session.require(HEAD)
    const head = decodeHead(node)
    const problem = this.problemWith({ kind: 'klamm', head }, seenOffset)
    if (problem !== undefined) throw session.end(`its path ${problem}`)
    this.note(head)
    return { head, node }
  }

  note({ endOffset, appendId }: Head): void {
    if (endOffset < this.#endOffset) return
    this.#endOffset = endOffset
    this.#appendId = appendId
  }

  /** Finishes the sentence "The path ...", unless the path holds this history. */
  problemWith(contents: Contents, seenOffset = this.#endOffset): string | undefined {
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

  /** Also finds a log that went back to an old backup, and has since grown past this broker's offset. */
  async check(session: Session): Promise<string | undefined> {
    const offset = this.#endOffset - 1
    const [contents, last] = await Promise.all([inspect(session), session.get(entryPath(offset))])
    const problem = this.problemWith(contents)
    if (problem !== undefined || !last || this.#appendId === undefined) return problem
    if (decodeEntry(offset, last)[0].appendId === this.#appendId) return undefined
    return `has lost metadata: offset ${offset} is no longer what this broker read there`
  }
}
