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
  #following: Promise<void> | undefined
  #logChanged = false
  #retry: Timer | undefined
  #closed = false

  constructor(options: LoaderOptions) {
    this.#options = options
    this.#loaded = options.loaded
    this.#published = MetadataImage.empty(options.store.clusterId)
  }

  get image(): MetadataImage {
    return this.#published
  }

  /** Publishes all that the log holds now, then follows it. Publishers are called in this order. */
  async start(publishers: readonly MetadataPublisher[]): Promise<void> {
    this.#publishers = publishers
    this.#options.store.watch('log', () => this.#onLogChanged())
    this.#following = this.#publishEverything()
    await this.#following
    this.#following = undefined
    if (this.#logChanged) this.#onLogChanged()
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

  /** No publisher runs after this resolves. */
  async close(): Promise<void> {
    this.#stop()
    await Promise.allSettled([this.#following])
  }

  #stop(): void {
    this.#closed = true
    this.#retry?.cancel()
    for (const waiter of this.#waiters) waiter.finish(false)
  }

  async #publishEverything(): Promise<void> {
    this.#loaded = await catchUp(this.#options.store, this.#loaded)
    const { image } = this.#loaded
    await this.#publish(image, new Set(image.topics().map((topic) => topic.id)))
  }

  #onLogChanged(): void {
    this.#logChanged = true
    if (!this.#closed) this.#following ??= this.#follow()
  }

  async #follow(): Promise<void> {
    try {
      while (this.#logChanged && !this.#closed) {
        this.#logChanged = false
        await this.#publishNews()
      }
    } catch (error) {
      this.#stop()
      this.#options.onFailure(error)
    }
    this.#following = undefined
  }

  async #publishNews(): Promise<void> {
    const { store, clock, logger } = this.#options
    const news = await catchUp(store, this.#loaded).catch((error: unknown) => {
      if (!isStoreError(error, 'unavailable')) throw error
      if (!this.#retry) logger.warn({ cause: error.message }, 'Cannot read the metadata log')
    })
    this.#retry?.cancel()
    this.#retry = undefined
    if (this.#closed) return
    if (!news) {
      this.#retry = clock.after(RETRY_DELAY_MS, () => this.#onLogChanged())
    } else if (news.image.offset > this.#published.offset) {
      this.#loaded = news
      await this.#publish(news.image, news.changedTopicIds)
    }
  }

  async #publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void> {
    for (const publisher of this.#publishers) await publisher.publish(image, changedTopicIds)
    this.#published = image
    for (const waiter of this.#waiters) {
      if (waiter.offset <= image.offset) waiter.finish(true)
    }
  }
}
