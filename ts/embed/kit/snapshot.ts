// A snapshot is a folder with a manifest, and a copy of a data folder that was closed cleanly.
import { constants, existsSync } from 'node:fs'
import * as fs from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, relative } from 'node:path'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'

export const SNAPSHOT_VERSION = 1
const MANIFEST_FILE = 'klamm-snapshot.json'
const DATA_FOLDER = 'data'

export interface Manifest {
  /** Null for a broker that runs alone. */
  readonly brokers: number | null
  readonly clockAheadMs: number
}

/**
 * Before anything is stopped for it. Only another snapshot is replaced. Gives the folder that `path`
 * leads to, so that a link stays one.
 */
export async function checkTarget(path: string, dataDir: string): Promise<string> {
  const refusal = (cause: string) => new Error(`${quoted(path)} ${cause}. Name another folder.`)
  const [folder, data] = await Promise.all([withoutLinks(path), withoutLinks(dataDir)])
  if (isWithin(folder, data) || isWithin(data, folder)) throw refusal('overlaps the data folder')
  // The folder is replaced, which would leave the process in one that is gone.
  if (isWithin(folder, process.cwd())) throw refusal('holds the working directory')
  if (!existsSync(folder)) return folder
  if (!(await fs.stat(folder)).isDirectory()) throw refusal('is a file')
  const names = await fs.readdir(folder)
  const isSnapshot = names.toSorted().join() === [DATA_FOLDER, MANIFEST_FILE].join()
  if (names.length > 0 && !isSnapshot) throw refusal('holds other files than a snapshot')
  return folder
}

/** It is made beside its place and then renamed, so that no start finds a part of one. */
export async function saveSnapshot(folder: string, dataDir: string, manifest: Manifest) {
  await fs.mkdir(dirname(folder), { recursive: true })
  const scratch = await fs.mkdtemp(`${folder}.draft-`)
  const draft = join(scratch, 'new')
  try {
    await copy(dataDir, join(draft, DATA_FOLDER))
    const contents = JSON.stringify({ version: SNAPSHOT_VERSION, ...manifest })
    await fs.writeFile(join(draft, MANIFEST_FILE), `${contents}\n`)
    await replace(folder, draft, join(scratch, 'old'))
  } finally {
    await fs.rm(scratch, { recursive: true, force: true })
  }
}

/** Test files that run side by side may each save one to the same place. Any of them may stay. */
async function replace(folder: string, draft: string, aside: string): Promise<void> {
  await fs.rename(folder, aside).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT')) throw error
  })
  await fs.rename(draft, folder).catch((error: unknown) => {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error
  })
}

/** Rejects with a StartError. */
export async function restoreSnapshot(folder: string, dataDir: string): Promise<Manifest> {
  try {
    // While it is open, no other file can get its inode.
    const file = await fs.open(join(folder, MANIFEST_FILE))
    try {
      const manifest = manifestOf(JSON.parse(await file.readFile('utf8')))
      await copy(join(folder, DATA_FOLDER), dataDir).finally(() => checkUnchanged(folder, file))
      return manifest
    } finally {
      await file.close()
    }
  } catch (cause) {
    const cure = cause instanceof StartError ? '' : ' Name a folder that snapshot() has made.'
    const problem = `Cannot start from the snapshot ${quoted(folder)} (${messageOf(cause)}).`
    throw new StartError(problem + cure, { cause })
  }
}

/** Else the copy could be a mix of two snapshots. */
async function checkUnchanged(folder: string, manifest: fs.FileHandle): Promise<void> {
  const now = await fs.stat(join(folder, MANIFEST_FILE)).catch(() => undefined)
  if (now?.ino === (await manifest.stat()).ino) return
  throw new StartError('it was replaced while it was being copied')
}

function manifestOf({ version, brokers, clockAheadMs }: Record<string, unknown>): Manifest {
  if (typeof version === 'number' && version > SNAPSHOT_VERSION) {
    throw new StartError(`its format ${version} is newer than ${SNAPSHOT_VERSION}: upgrade Klamm`)
  }
  const isWhole = (value: unknown): value is number =>
    Number.isSafeInteger(value) && Number(value) >= 0
  if (
    version === SNAPSHOT_VERSION &&
    isWhole(clockAheadMs) &&
    (brokers === null || isWhole(brokers))
  ) {
    return { brokers, clockAheadMs }
  }
  throw new Error(`${MANIFEST_FILE} is damaged`)
}

function copy(from: string, to: string): Promise<void> {
  return fs.cp(from, to, { recursive: true, dereference: true, mode: constants.COPYFILE_FICLONE })
}

/** Its last parts need not exist. */
async function withoutLinks(path: string): Promise<string> {
  if (existsSync(path) || dirname(path) === path) return fs.realpath(path)
  return join(await withoutLinks(dirname(path)), basename(path))
}

function hasCode(error: unknown, ...codes: unknown[]): boolean {
  return typeof error === 'object' && error !== null && codes.includes(Reflect.get(error, 'code'))
}

function isWithin(outer: string, inner: string): boolean {
  const path = relative(outer, inner)
  return !/^\.\.($|[/\\])/.test(path) && !isAbsolute(path)
}
