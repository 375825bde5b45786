import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf } from '../logging/error-message.js'
import type { MetadataImage } from '../metadata/image.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import { snapshotOf } from '../metadata/snapshot.js'
import type { StoredSnapshot } from '../native/metadata-store.js'
import { seal, splitHeader, unseal, withHeader } from '../native/sealed-value.js'
import type { History } from '../native/zookeeper/history.js'
import type { Timer } from '../time/clock.js'
import { Turns } from '../time/turns.js'
import { renameDurably, SNAPSHOT_FILE } from './store-files.js'
import type { StoreOptions } from './store-options.js'

/** Changes come in bursts, as in a failover, which should not wait for a snapshot. */
const MIN_DELAY_MS = 500

/** Encoding a large image holds the JavaScript thread, and may take one part in this many of it. */
const DELAY_PER_ENCODING_TIME = 50

const RETRY_DELAY_MS = 10_000

export interface DiskSnapshot extends StoredSnapshot {
  readonly clusterId: string
  /** Tells this log from another of the same length. */
  readonly appendId?: string | undefined
}

/** Rejects with a StoreError for a file that is damaged or too new. A copy may have any name. */
export async function readSnapshot(path: string): Promise<DiskSnapshot> {
  const [json, data] = splitHeader(unseal(SNAPSHOT_FILE, await readFile(path)))
  return { ...JSON.parse(json), data }
}

/** A crash leaves the old snapshot or the new one. */
export async function writeSnapshot(dataDir: string, snapshot: DiskSnapshot): Promise<void> {
  const { data, ...header } = snapshot
  const path = join(dataDir, SNAPSHOT_FILE)
  const draft = `${path}.new`
  // It holds SCRAM credentials, and only a new file takes the mode.
  await rm(draft, { force: true })
  await writeFile(draft, seal(SNAPSHOT_FILE, withHeader(header, data)), {
    flush: true,
    mode: 0o600,
  })
  await renameDurably(draft, path)
}

/** Keeps a recent image on the member's disk, from which a ZooKeeper that lost its data is restored. */
export class SnapshotKeeper implements MetadataPublisher {
  readonly #writes = new Turns()
  #unsaved: MetadataImage | undefined
  #isFirst = true
  #timer: Timer | undefined
  #delayMs = MIN_DELAY_MS
  #stopped = false

  constructor(
    private readonly options: StoreOptions,
    private readonly history: History,
  ) {}

  /** Only the first image is waited for: the file also marks the folder as a member's. */
  async publish(image: MetadataImage): Promise<void> {
    this.#unsaved = image
    if (!this.#isFirst) return this.#saveLater()
    this.#isFirst = false
    await this.#save()
  }

  /** Nothing is written after this resolves. */
  async stop({ save }: { save: boolean }): Promise<void> {
    this.#timer?.cancel()
    if (!save) this.#unsaved = undefined
    const saved = this.#save()
    this.#stopped = true
    await saved
  }

  #saveLater(): void {
    if (this.#stopped) return
    this.#timer ??= this.options.clock.after(this.#delayMs, () => void this.#save())
  }

  #save(): Promise<void> {
    const { config, clock, logger } = this.options
    const image = this.#stopped ? undefined : this.#unsaved
    this.#unsaved = undefined
    return this.#writes.take(async () => {
      if (!image) return
      try {
        const startMs = clock.monotonicMs()
        const appendId = this.history.appendIdAt(image.offset + 1)
        const snapshot = { ...snapshotOf(image), clusterId: image.clusterId, appendId }
        const encodingMs = clock.monotonicMs() - startMs
        this.#delayMs = Math.max(MIN_DELAY_MS, encodingMs * DELAY_PER_ENCODING_TIME)
        await writeSnapshot(config.dataDir, snapshot)
      } catch (error) {
        logger.warn({ cause: messageOf(error) }, 'Cannot write the metadata snapshot to disk')
        this.#unsaved ??= image
        this.#delayMs = RETRY_DELAY_MS
      }
      this.#timer = undefined
      if (this.#unsaved) this.#saveLater()
    })
  }
}
