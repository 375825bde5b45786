import type { MessagePort } from 'node:worker_threads'
import type { Endpoint } from '../config/listeners.js'
import type { EmbeddedStore } from '../native/embedded-store.js'
import type { MetadataStore } from '../native/metadata-store.js'
import { answer, type Answer, type Call } from './calls.js'

const SUBJECTS = ['log', 'membership'] as const

export type SessionCalls = Omit<MetadataStore, 'clusterId' | 'watch'>
export type ToStore = Call | { readonly kind: 'renew' }
export type FromStore =
  | Answer
  | { readonly kind: 'changed'; readonly subject: (typeof SUBJECTS)[number] }

/**
 * The store's end of a RemoteSession. The session ends when the port closes, as it does with the
 * broker's thread. It lapses while the broker is silent, and comes back as one on ZooKeeper would:
 * registered, and no longer the controller.
 */
export class LeasedSession {
  readonly #store: Pick<EmbeddedStore, 'connect'>
  readonly #port: MessagePort
  readonly #expiry: NodeJS.Timeout
  #session: MetadataStore | undefined
  #registration: [brokerId: number, endpoints: readonly Endpoint[]] | undefined
  #isEnded = false

  constructor(store: Pick<EmbeddedStore, 'connect'>, port: MessagePort, timeoutMs: number) {
    this.#store = store
    this.#port = port
    this.#session = this.#connect()
    this.#expiry = setTimeout(() => void this.#lapse(), timeoutMs)
    port.on('message', (message: ToStore) => this.#onMessage(message))
    port.once('close', () => void this.end())
  }

  end(): Promise<void> {
    this.#isEnded = true
    clearTimeout(this.#expiry)
    this.#port.close()
    return this.#lapse()
  }

  #onMessage(message: ToStore): void {
    if (this.#isEnded) return
    this.#expiry.refresh()
    const session = (this.#session ??= this.#resume())
    if (message.kind === 'renew') return
    const registerBroker: SessionCalls['registerBroker'] = async (brokerId, endpoints) => {
      await session.registerBroker(brokerId, endpoints)
      this.#registration = [brokerId, endpoints]
    }
    const api = message.name === 'registerBroker' ? { registerBroker } : session
    void answer(api, message).then((reply) => this.#send(reply))
  }

  #connect(): MetadataStore {
    const session = this.#store.connect()
    for (const subject of SUBJECTS) {
      session.watch(subject, () => this.#send({ kind: 'changed', subject }))
    }
    return session
  }

  #resume(): MetadataStore {
    const session = this.#connect()
    if (this.#registration) session.registerBroker(...this.#registration).catch(() => this.end())
    for (const subject of SUBJECTS) this.#send({ kind: 'changed', subject })
    return session
  }

  async #lapse(): Promise<void> {
    const session = this.#session
    this.#session = undefined
    await session?.close()
  }

  #send(message: FromStore): void {
    this.#port.postMessage(message)
  }
}
