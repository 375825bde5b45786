import { execFile } from 'node:child_process'
import { open, readdir, stat, statfs } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'

import { formatNumber } from './progress.js'
import type { Topic } from './topics.js'

/** To find the offset that a follower or consumer asks for next, a broker reads some batches before it. */
export const KEPT_TAIL_BYTES = 256 << 10
/** What a load leaves free for indexes, other files and other programs. */
const SPARE_BYTES = 2e9

/** Klamm makes a partition's folder only at its first write. */
export async function listSegments(dataDir: string, topic: Topic): Promise<string[]> {
  const segments: string[] = []
  for (const folder of await readdir(dataDir)) {
    if (!folder.startsWith(`${topic.name}-`)) continue
    const names = (await readdir(join(dataDir, folder))).filter((name) => name.endsWith('.log'))
    segments.push(...names.map((name) => join(dataDir, folder, name)))
  }
  return segments
}

export async function storedBytes(dataDir: string, topic: Topic): Promise<number> {
  const segments = await listSegments(dataDir, topic)
  // Retention may delete one meanwhile.
  const files = await Promise.all(segments.map((path) => stat(path).catch(() => ({ size: 0 }))))
  return files.reduce((sum, { size }) => sum + size, 0)
}

export async function assertFreeSpace(folder: string, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder)
  if (bavail * bsize >= bytes + SPARE_BYTES) return
  const [needed, free] = [bytes + SPARE_BYTES, bavail * bsize].map((it) => formatNumber(it / 1e9))
  throw new Error(
    `This load needs ${needed} GB, but ${folder} has ${free} GB free: point TMPDIR at a larger disk`,
  )
}

/** Drops a segment from the page cache, which takes only pages that are on the disk. */
export async function evict(segment: string): Promise<void> {
  await writeBack(segment)
  await promisify(execFile)('dd', [`if=${segment}`, 'iflag=nocache', 'count=0'])
}

/**
 * Frees the disk and the page cache under a segment by turning all but its tail into a hole. The
 * broker must be idle. It goes on appending unaware, so nothing that it would do to delete data
 * lands in a round. The records can no longer be read.
 */
export async function hollow(segment: string): Promise<void> {
  const file = await open(segment, 'r+')
  try {
    const { size } = await file.stat()
    if (size <= KEPT_TAIL_BYTES) return
    const tailAt = size - KEPT_TAIL_BYTES
    const { buffer } = await file.read(Buffer.alloc(KEPT_TAIL_BYTES), 0, KEPT_TAIL_BYTES, tailAt)
    await file.truncate(0)
    await file.write(buffer, 0, buffer.length, tailAt)
  } finally {
    await file.close()
  }
}

/** Writes a segment to disk now, or the kernel would do so during some later round. */
export async function writeBack(segment: string): Promise<void> {
  const file = await open(segment)
  await file.datasync().finally(() => file.close())
}
