import { type LogTail, StoreError } from '../metadata-store.js'
import { unseal } from '../sealed-value.js'
import type { History } from './history.js'
import { chunkPaths, type Chunks, decodeEntry, entryPath, type Head } from './nodes.js'
import type { Node, Session } from './session.js'

/** Half of what a server takes from all of its clients before it stops reading from them. */
const READS_IN_FLIGHT = 500

/** Either a snapshot has replaced the node since the head was read, or the log is damaged. */
class MissingNode extends StoreError {
  constructor(path: string) {
    super('damaged', `${path} is missing`)
  }
}

export async function readLog(
  session: Session,
  offset: number,
  history: History,
): Promise<LogTail> {
  for (let lastStartOffset = -1; ;) {
    session.sync()
    // Usually one batch is new, and then this is the only round trip.
    const [{ head }, first] = await Promise.all([
      history.readHead(session),
      session.get(entryPath(offset)),
    ])
    try {
      return await readBelow(session, head, offset, first)
    } catch (error) {
      if (!(error instanceof MissingNode) || head.startOffset === lastStartOffset) throw error
      lastStartOffset = head.startOffset
    }
  }
}

export function conflict(offset: number, { endOffset }: Head): StoreError {
  return new StoreError('conflict', `offset ${offset} does not fit a log that ends at ${endOffset}`)
}

async function readBelow(
  session: Session,
  head: Head,
  offset: number,
  first?: Node,
): Promise<LogTail> {
  const { startOffset, endOffset } = head
  if (offset > endOffset) throw conflict(offset, head)
  const snapshot =
    head.snapshot && offset < startOffset
      ? { endOffset: startOffset, data: await readChunks(session, head.snapshot) }
      : undefined
  const readBatch = async (at: number) => {
    const node = (at === offset ? first : undefined) ?? (await readNode(session, entryPath(at)))
    const [{ chunks }, batch] = decodeEntry(at, node)
    return chunks ? readChunks(session, chunks) : batch
  }
  const batches: Uint8Array[] = []
  for (let from = Math.max(offset, startOffset); from < endOffset; from += READS_IN_FLIGHT) {
    const length = Math.min(endOffset - from, READS_IN_FLIGHT)
    batches.push(...(await Promise.all(Array.from({ length }, (_, i) => readBatch(from + i)))))
  }
  return { snapshot, batches }
}

async function readChunks(session: Session, chunks: Chunks): Promise<Buffer> {
  const read = async (path: string) => unseal(path, (await readNode(session, path)).data)
  return Buffer.concat(await Promise.all(chunkPaths(chunks).map(read)))
}

async function readNode(session: Session, path: string): Promise<Node> {
  const node = await session.get(path)
  if (!node) throw new MissingNode(path)
  return node
}
