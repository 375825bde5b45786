// A snapshot is a folder with a manifest, and a copy of a data folder that was closed cleanly.
import { constants, existsSync } from 'node:fs'
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, isAbsolute, join, relative } from 'node:path'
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

/** Before anything is stopped for it. Only another snapshot is replaced. */
export async function checkTarget(folder: string, dataDir: string): Promise<void> {
  if (isWithin(folder, dataDir) || isWithin(dataDir, folder)) {
    throw new Error(`The folder ${quoted(folder)} overlaps the data folder. Name another.`)
  }
  const names = existsSync(folder) ? await readdir(folder) : []
  const isSnapshot = names.toSorted().join() === [DATA_FOLDER, MANIFEST_FILE].join()
  if (names.length > 0 && !isSnapshot) {
    throw new Error(`The folder ${quoted(folder)} holds other files than a snapshot. Name another.`)
  }
}

/** It is made beside its place and then renamed, so that no start finds a part of one. */
export async function saveSnapshot(folder: string, dataDir: string, manifest: Manifest) {
  await mkdir(dirname(folder), { recursive: true })
  const draft = await mkdtemp(`${folder}.draft-`)
  try {
    await copy(dataDir, join(draft, DATA_FOLDER))
    const contents = JSON.stringify({ version: SNAPSHOT_VERSION, ...manifest })
    await writeFile(join(draft, MANIFEST_FILE), `${contents}\n`)
    await rm(folder, { recursive: true, force: true })
    await rename(draft, folder)
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
}

/** Rejects with a StartError. */
export async function restoreSnapshot(folder: string, dataDir: string): Promise<Manifest> {
  try {
    const manifest = manifestOf(JSON.parse(await readFile(join(folder, MANIFEST_FILE), 'utf8')))
    await copy(join(folder, DATA_FOLDER), dataDir)
    return manifest
  } catch (cause) {
    const cure = cause instanceof StartError ? '' : ' Name a folder that snapshot() has made.'
    const problem = `Cannot start from the snapshot ${quoted(folder)} (${messageOf(cause)}).`
    throw new StartError(problem + cure, { cause })
  }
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
  return cp(from, to, { recursive: true, dereference: true, mode: constants.COPYFILE_FICLONE })
}

function isWithin(outer: string, inner: string): boolean {
  const path = relative(outer, inner)
  return !/^\.\.($|[/\\])/.test(path) && !isAbsolute(path)
}
