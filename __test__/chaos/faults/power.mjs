// What a power cut takes from a data folder: bytes that were only in the page cache.

import { readdirSync, readFileSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'

/**
 * Notes where each log ends now. Once the broker is dead, the function that it gives cuts off what
 * came since, unless the log has been synced meanwhile, which its checkpoint would show.
 */
export function noteLogEnds(dataDir) {
  const folders = readdirSync(dataDir).filter((name) => /-\d+$/.test(name))
  const noted = folders.map((name) => [name, endOf(join(dataDir, name))])
  return () => {
    for (const [name, then] of noted) {
      const now = endOf(join(dataDir, name))
      if (then === undefined || now?.file !== then.file || now.size <= then.size) continue
      if (now.checkpoint === then.checkpoint) truncateSync(now.file, then.size)
    }
  }
}

function endOf(folder) {
  try {
    const names = readdirSync(folder).toSorted()
    const segment = names.findLast((name) => name.endsWith('.log'))
    if (segment === undefined) return undefined
    const hasCheckpoint = names.includes('klamm.checkpoint')
    const checkpoint = hasCheckpoint && readFileSync(join(folder, 'klamm.checkpoint'), 'hex')
    const file = join(folder, segment)
    return { checkpoint, file, size: statSync(file).size }
  } catch (error) {
    // A running broker removes files at any time.
    if (error.code === 'ENOENT') return undefined
    throw error
  }
}
