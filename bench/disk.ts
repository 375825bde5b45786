import { open, readdir, rm, stat, truncate } from 'node:fs/promises'
import { join } from 'node:path'

const CHUNK = Buffer.alloc(4 << 20, 1)

/**
 * Writes and deletes a file. A virtual machine's first touch of a memory page is several times
 * slower than later ones, and the page cache takes the pages freed last.
 */
export async function touchPages(folder: string, bytes: number): Promise<void> {
  const path = join(folder, 'touched-pages')
  const file = await open(path, 'w')
  try {
    await rm(path)
    for (let written = 0; written < bytes; written += CHUNK.length) await file.write(CHUNK)
  } finally {
    await file.close()
  }
}

export async function listSegments(dataDir: string, topic: string, partitions: number) {
  const segments: string[] = []
  for (let partition = 0; partition < partitions; partition++) {
    const folder = join(dataDir, `${topic}-${partition}`)
    const names = (await readdir(folder)).filter((name) => name.endsWith('.log'))
    segments.push(...names.map((name) => join(folder, name)))
  }
  return segments
}

/**
 * Frees the disk and the page cache under a segment by turning it into a hole of the same length.
 * The broker must be idle. It goes on appending unaware, so nothing that it would do to delete
 * data lands in a round. The records can no longer be read.
 */
export async function hollow(segment: string): Promise<void> {
  const { size } = await stat(segment)
  await truncate(segment, 0)
  await truncate(segment, size)
}

/** Writes a segment to disk now, or the kernel would do so during some later round. */
export async function writeBack(segment: string): Promise<void> {
  const file = await open(segment)
  await file.datasync().finally(() => file.close())
}
