import type { Logger } from '../logging/logger.js'
import { isStoreError, type MetadataStore } from '../native/metadata-store.js'
import type { Clock, Timer } from '../time/clock.js'
import { catchUp, type LoadedImage } from './catch-up.js'
import { MetadataImage } from './image.js'
import type { MetadataCache } from './metadata-cache.js'
import type { MetadataPublisher } from './publisher.js'

/** How soon a store that could not be read is tried again. */
const RETRY_DELAY_MS = 500

export interface LoaderOptions {
  readonly store: MetadataStore
  /** What has been read from the store so far. */
  readonly loaded: LoadedImage
  readonly clock: Clock
  readonly logger: Logger
  /** Called once, when the log no longer replays or a publisher fails after `start`. */
  readonly onFailure: (error: unknown) => void
}

/** A cluster member's hold on the loader. */
export interface LoaderHooks {
  /** An image that is not admitted is skipped. The next one brings its changes along. */
  admits(image: MetadataImage): boolean
  onPublished(image: MetadataImage): void
}

interface Waiter {
  readonly offset: number
  readonly finish: (reached: boolean) => void
}

/** Follows the metadata log, and takes each new image through the publishers into the cache. */
export class MetadataLoader implements MetadataCache {
  readonly #options: LoaderOptions
  readonly #waiters = new Set<Waiter>()
  #loaded: LoadedImage
  #published: MetadataImage
  #publishers: readonly MetadataPublisher[] = []
  #hooks: LoaderHooks | undefined
  /** Set from `start` until the first image is published. */
  #starting: { resolve(): void; reject(error: unknown): void } | undefined
  #following: Promise<void> | undefined
  #logChanged = false
  #retry: Timer | undefined
  #hasStarted = false
  #closed = false

  constructor(options: LoaderOptions) {
    this.#options = options
    this.#loaded = options.loaded
    this.#published = MetadataImage.empty(options.store.clusterId)
  }

  get image(): MetadataImage {
    return this.#published
  }

  /** A committed image to read on from. It may be ahead of the publishers. */
  get loaded(): LoadedImage {
    return this.#loaded
  }

  /** Publishes all that the log holds now, then follows it. Publishers are called in this order. */
  start(publishers: readonly MetadataPublisher[], hooks?: LoaderHooks): Promise<void> {
    this.#publishers = publishers
    this.#hooks = hooks
    this.#options.store.watch('log', () => this.refresh())
    return new Promise((resolve, reject) => {
      if (this.#closed) return reject(closedEarly())
      this.#starting = { resolve, reject }
      this.#hasStarted = true
      this.refresh()
    })
  }

  /** Reads the log again soon. The store's watch does this too, but its hint may get lost. */
  refresh(): void {
    this.#logChanged = true
    if (this.#hasStarted && !this.#closed) this.#following ??= this.#follow()
  }

  /** Resolves to whether the cache reached this offset before the timeout or the loader's end. */
  waitFor(offset: number, timeoutMs: number): Promise<boolean> {
    const reachedAlready = this.#published.offset >= offset
    if (reachedAlready || this.#closed) return Promise.resolve(reachedAlready)
    return new Promise((resolve) => {
      const timer = this.#options.clock.after(timeoutMs, () => waiter.finish(false))
      const waiter: Waiter = {
        offset,
        finish: (reached) => {
          timer.cancel()
          this.#waiters.delete(waiter)
          resolve(reached)
        },
      }
      this.#waiters.add(waiter)
    })
  }

  /** As `waitFor`, with the offset at which the stored log ends now. */
  async waitForEnd(timeoutMs: number): Promise<boolean> {
    // Following the log meets the same failure, and reports it.
    const news = await catchUp(this.#options.store, this.#loaded).catch(() => undefined)
    return news !== undefined && this.waitFor(news.image.offset, timeoutMs)
  }

  /** No publisher runs after this resolves. */
  async close(): Promise<void> {
    this.#stop()
    this.#starting?.reject(closedEarly())
    await Promise.allSettled([this.#following])
  }

  #stop(): void {
    this.#closed = true
    this.#retry?.cancel()
    for (const waiter of this.#waiters) waiter.finish(false)
  }

  async #follow(): Promise<void> {
    try {
      while (this.#logChanged && !this.#closed) {
        this.#logChanged = false
        await this.#publishNews()
      }
    } catch (error) {
      this.#stop()
      if (this.#starting) this.#starting.reject(error)
      else this.#options.onFailure(error)
    }
    this.#following = undefined
  }

  async #publishNews(): Promise<void> {
    const { store, clock, logger } = this.#options
    const news = await catchUp(store, this.#loaded).catch((error: unknown) => {
      if (this.#closed && isStoreError(error, 'closed')) return
      if (!isStoreError(error, 'unavailable')) throw error
      if (!this.#retry) logger.warn({ cause: error.message }, 'Cannot read the metadata log')
    })
    this.#retry?.cancel()
    this.#retry = undefined
    if (this.#closed) return
    if (!news) {
      this.#retry = clock.after(RETRY_DELAY_MS, () => this.refresh())
      return
    }
    const { image } = news
    const isNew = this.#starting !== undefined || image.offset > this.#published.offset
    if (!isNew || this.#hooks?.admits(image) === false) return
    this.#loaded = news
    const allTopicIds = this.#starting && new Set(image.topics().map((topic) => topic.id))
    await this.#publish(image, allTopicIds ?? news.changedTopicIds)
  }

  async #publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    for (const publisher of this.#publishers) await publisher.publish(image, changedTopicIds)
    this.#published = image
    this.#starting?.resolve()
    this.#starting = undefined
    for (const waiter of this.#waiters) {
      if (waiter.offset <= image.offset) waiter.finish(true)
    }
    this.#hooks?.onPublished(image)
  }
}

function closedEarly(): Error {
  return new Error('the broker stopped before it had applied the metadata')
}
