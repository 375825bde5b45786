import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** An empty folder that is removed when the test ends. */
export function scratchFolder(t) {
  return folderUntil((remove) => t.teardown(remove))
}

/** An empty folder for all tests of a file. It outlasts their hooks, which may stop what uses it. */
export function sharedScratchFolder() {
  return folderUntil((remove) => process.once('exit', remove))
}

function folderUntil(atEnd) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'klamm-test-')))
  atEnd(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** All that lies below a folder, by relative path: a file's bytes, or 'folder'. */
export function filesIn(folder) {
  const read = (path) => (statSync(path).isFile() ? readFileSync(path) : 'folder')
  const names = readdirSync(folder, { recursive: true })
  return Object.fromEntries(names.map((name) => [name, read(join(folder, name))]))
}
