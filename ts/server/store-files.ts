// The metadata's files in a data folder.

import { open, rename } from 'node:fs/promises'
import { dirname } from 'node:path'

/** A lone node's store. */
export const STORE_FILE = 'metadata.redb'

/** The same, from just before ZooKeeper may have a copy. The node can no longer run alone. */
export const IMPORTING_FILE = 'metadata.redb.importing'

/** The same, once ZooKeeper has a copy. Nothing reads it. */
export const RETIRED_FILE = 'metadata.redb.retired'

/** A member's copy of the cluster's metadata. */
export const SNAPSHOT_FILE = 'metadata.snapshot'

export async function renameDurably(from: string, to: string): Promise<void> {
  await rename(from, to)
  const folder = await open(dirname(to))
  await folder.sync().finally(() => folder.close())
}
