// `promises` loads on first use, which spares a start node:fs/promises.
import { mkdtempSync, promises, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { StartError } from '../config/start-error.js'
import { messageOf } from '../logging/error-message.js'

const folders = new Set<string>()

/** Makes a folder that is also removed if the process exits while its broker runs. */
export function makeTemporaryFolder(): string {
  try {
    const folder = mkdtempSync(join(tmpdir(), 'klamm-'))
    if (folders.size === 0) process.on('exit', removeAllAtExit)
    folders.add(folder)
    return folder
  } catch (cause) {
    throw new StartError(
      `Cannot make a temporary data folder (${messageOf(cause)}). Pass dataDir, or set TMPDIR.`,
      { cause },
    )
  }
}

export async function removeTemporaryFolder(folder: string): Promise<void> {
  await promises.rm(folder, { recursive: true, force: true })
  folders.delete(folder)
  if (folders.size === 0) process.off('exit', removeAllAtExit)
}

function removeAllAtExit(): void {
  for (const folder of folders) {
    try {
      rmSync(folder, { recursive: true, force: true })
    } catch {
      // The broker may still be adding files. A leftover must not change the host's exit code.
    }
  }
}
