import { MetadataLog } from '#addon'
import { Turns } from '../time/turns.js'
import {
  type Candidate,
  closed,
  duplicateBroker,
  type ElectedController,
  fenced,
  type LogTail,
  type Membership,
  type MetadataStore,
  type StoredSnapshot,
  StoreError,
  type StoreErrorCode,
} from './metadata-store.js'

/** The codes that crates/binding/src/store.rs gives. */
const NATIVE_CODES: readonly StoreErrorCode[] = [
  'missing',
  'locked',
  'damaged',
  'newer-format',
  'conflict',
  'unavailable',
  'closed',
]

function throwAsStoreError(error: NodeJS.ErrnoException): never {
  const code = NATIVE_CODES.find((known) => known === error.code)
  throw code ? new StoreError(code, error.message) : error
}

/**
 * What the sessions of one store share. The file is locked to this process, so no session outlives
 * it, and none of this is stored.
 */
class SharedState {
  readonly sessions = new Set<EmbeddedSession>()
  readonly brokers = new Map<number, EmbeddedSession>()
  controller: { readonly session: EmbeddedSession; readonly elected: ElectedController } | undefined
  controllerEpoch = 0
  /** Steps run one at a time, so no election falls between a write's epoch check and its commit. */
  readonly turns = new Turns()

  constructor(readonly log: MetadataLog) {}

  notify(subject: 'log' | 'membership'): void {
    for (const session of this.sessions) {
      for (const listener of session.listeners[subject]) queueMicrotask(listener)
    }
  }
}

class EmbeddedSession implements MetadataStore {
  readonly clusterId: string
  readonly listeners = { log: new Set<() => void>(), membership: new Set<() => void>() }
  readonly #shared: SharedState

  constructor(shared: SharedState) {
    this.clusterId = shared.log.clusterId
    this.#shared = shared
    shared.sessions.add(this)
  }

  registerBroker(brokerId: number): Promise<void> {
    return this.#whileOpen((shared) => {
      if ((shared.brokers.get(brokerId) ?? this) !== this) {
        throw duplicateBroker(brokerId)
      }
      shared.brokers.set(brokerId, this)
      shared.notify('membership')
    })
  }

  elect(candidate: Candidate, deposing?: number): Promise<number | undefined> {
    return this.#whileOpen((shared) => {
      if (!shared.controller || shared.controllerEpoch === deposing) {
        const { brokerId, host, port } = candidate
        const epoch = ++shared.controllerEpoch
        shared.controller = { session: this, elected: { brokerId, epoch, host, port } }
        shared.notify('membership')
      }
      return shared.controller.session === this ? shared.controllerEpoch : undefined
    })
  }

  resign(controllerEpoch: number): Promise<void> {
    return this.#whileOpen((shared) => {
      if (shared.controller?.session !== this || shared.controllerEpoch !== controllerEpoch) return
      shared.controller = undefined
      shared.notify('membership')
    })
  }

  membership(): Promise<Membership> {
    return this.#whileOpen(({ brokers, controller }) => ({
      brokerIds: [...brokers.keys()].toSorted((a, b) => a - b),
      controller: controller?.elected,
    }))
  }

  append(controllerEpoch: number, offset: number, batches: readonly Uint8Array[]): Promise<void> {
    return this.#asController(controllerEpoch, (log) =>
      // A write that reports failure may have landed, so readers hear of it too.
      log.append(offset, [...batches]).finally(() => this.#shared.notify('log')),
    )
  }

  saveSnapshot(controllerEpoch: number, { endOffset, data }: StoredSnapshot): Promise<void> {
    return this.#asController(controllerEpoch, (log) => log.saveSnapshot(endOffset, data))
  }

  read(offset: number): Promise<LogTail> {
    return this.#whileOpen(({ log }) => log.read(offset).catch(throwAsStoreError))
  }

  watch(subject: 'log' | 'membership', listener: () => void): void {
    this.listeners[subject].add(listener)
  }

  close(): Promise<void> {
    const shared = this.#shared
    return shared.turns.take(() => {
      shared.sessions.delete(this)
      for (const [brokerId, session] of shared.brokers) {
        if (session === this) shared.brokers.delete(brokerId)
      }
      if (shared.controller?.session === this) shared.controller = undefined
      shared.notify('membership')
    })
  }

  #asController(epoch: number, write: (log: MetadataLog) => Promise<void>): Promise<void> {
    return this.#whileOpen(({ controller, controllerEpoch, log }) => {
      if (controller?.session !== this || epoch !== controllerEpoch) {
        throw fenced(epoch)
      }
      return write(log).catch(throwAsStoreError)
    })
  }

  #whileOpen<Result>(step: (shared: SharedState) => Result | Promise<Result>): Promise<Result> {
    return this.#shared.turns.take(() => {
      if (!this.#shared.sessions.has(this)) throw closed()
      return step(this.#shared)
    })
  }
}

/** The metadata store in one redb file, for the brokers of one process. */
export class EmbeddedStore {
  readonly #shared: SharedState

  private constructor(log: MetadataLog) {
    this.#shared = new SharedState(log)
  }

  /** Verifies the whole file. One that does not exist is made only if `newClusterId` is given. */
  static async open(
    path: string,
    newClusterId?: string,
    isTemporary = false,
  ): Promise<EmbeddedStore> {
    const opening = MetadataLog.open(path, newClusterId, isTemporary)
    return new EmbeddedStore(await opening.catch(throwAsStoreError))
  }

  connect(): MetadataStore {
    return new EmbeddedSession(this.#shared)
  }

  /** Ends every session, after the calls that they have already made, and frees the file. */
  close(): Promise<void> {
    return this.#shared.turns.take(() => {
      this.#shared.sessions.clear()
      return this.#shared.log.close()
    })
  }
}
