import type { Endpoint } from '../config/listeners.js'
import {
  StoreError,
  type Candidate,
  type LogTail,
  type Membership,
  type MetadataStore,
  type StoreErrorCode,
  type StoredSnapshot,
} from '../native/metadata-store.js'
import { Caller, type SentError } from './calls.js'
import type { FromStore, SessionCalls, ToStore } from './leased-session.js'
import type { Lease } from './messages.js'

const RENEWALS_PER_TIMEOUT = 4

/** A broker's session with a store in another thread, where a LeasedSession answers. */
export class RemoteSession implements MetadataStore {
  readonly clusterId: string
  readonly #calls: Caller<SessionCalls>
  readonly #listeners = { log: new Set<() => void>(), membership: new Set<() => void>() }
  readonly #disconnect: () => void
  /** While the broker is isolated, what it and the store have sent to each other. */
  #held: (() => void)[] | undefined
  #closing: Promise<void> | undefined

  constructor({ port, clusterId, timeoutMs }: Lease) {
    const send = (message: ToStore): void => this.#pass(() => port.postMessage(message))
    this.clusterId = clusterId
    this.#calls = new Caller(send, storeErrorOf)
    // On this thread's own loop, so that a broker that is stuck loses its lease.
    const renewal = setInterval(() => {
      if (this.#held === undefined) send({ kind: 'renew' })
    }, timeoutMs / RENEWALS_PER_TIMEOUT)
    this.#disconnect = () => port.close()
    port.on('message', (message: FromStore) => {
      this.#pass(() => {
        if (message.kind === 'answer') this.#calls.onAnswer(message)
        else this.#notify(message.subject)
      })
    })
    port.once('close', () => {
      clearInterval(renewal)
      this.#calls.end(new StoreError('closed', "the cluster's store has ended the session"))
      // Watchers then read, and so learn that the store has gone.
      this.#notify('log')
      this.#notify('membership')
    })
  }

  /** The lease lapses meanwhile. After that the store sends nothing, so little is held. */
  isolate(isIsolated: boolean): void {
    const held = this.#held ?? []
    this.#held = isIsolated ? held : undefined
    if (!isIsolated) for (const deliver of held) deliver()
  }

  registerBroker(brokerId: number, endpoints: readonly Endpoint[]): Promise<void> {
    return this.#calls.call('registerBroker', brokerId, endpoints)
  }

  elect(candidate: Candidate, deposing?: number): Promise<number | undefined> {
    return this.#calls.call('elect', candidate, deposing)
  }

  resign(controllerEpoch: number): Promise<void> {
    return this.#calls.call('resign', controllerEpoch)
  }

  membership(): Promise<Membership> {
    return this.#calls.call('membership')
  }

  append(controllerEpoch: number, offset: number, batches: readonly Uint8Array[]): Promise<void> {
    return this.#calls.call('append', controllerEpoch, offset, batches)
  }

  saveSnapshot(controllerEpoch: number, snapshot: StoredSnapshot): Promise<void> {
    return this.#calls.call('saveSnapshot', controllerEpoch, snapshot)
  }

  read(offset: number): Promise<LogTail> {
    return this.#calls.call('read', offset)
  }

  watch(subject: 'log' | 'membership', listener: () => void): void {
    this.#listeners[subject].add(listener)
  }

  close(): Promise<void> {
    this.isolate(false)
    // The call fails only if the session has ended already.
    return (this.#closing ??= this.#calls.call('close').then(this.#disconnect, this.#disconnect))
  }

  #pass(deliver: () => void): void {
    if (this.#held === undefined) deliver()
    else this.#held.push(deliver)
  }

  #notify(subject: 'log' | 'membership'): void {
    if (this.#closing === undefined) for (const listener of this.#listeners[subject]) listener()
  }
}

function storeErrorOf({ error, name, code }: SentError): Error {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- it was a StoreError's code
  return name === 'StoreError' ? new StoreError(code as StoreErrorCode, error.message) : error
}
