import { randomInt } from 'node:crypto'
import { NativeZooKeeper } from '#addon'
import { closed, StoreError } from '../metadata-store.js'
import type { ZooKeeperAccess } from './access.js'
import type { ZooKeeperAddress } from './address.js'
import { Session } from './session.js'

/** A session ends a few times a second at worst, and its nodes outlive it by seconds. */
const REMEMBERED_SESSIONS = 1024

/** The native client and its thread, which give one session after another. */
export class Client {
  readonly #native: NativeZooKeeper
  readonly #chroot: string
  readonly #setsAcls: boolean
  readonly #sessionIds: string[] = []
  #session: Session | undefined
  #onConnected: (session: Session) => void = () => {}
  #onDisconnected: (cause: string) => void = () => {}
  #disconnected: Promise<unknown> = Promise.resolve()
  #stopping: Promise<void> | undefined

  constructor(
    { hosts, chroot }: ZooKeeperAddress,
    sessionTimeoutMs: number,
    access?: ZooKeeperAccess,
  ) {
    this.#setsAcls = access?.setsAcls ?? false
    this.#chroot = chroot
    // Spreads the brokers over the servers.
    const first = randomInt(hosts.length)
    const inOrder = [...hosts.slice(first), ...hosts.slice(0, first)]
    const login = access && { username: access.username, password: access.password.reveal() }
    this.#native = new NativeZooKeeper(inOrder, login, sessionTimeoutMs, () => this.#takeEvents())
  }

  /** Whether the session is one of this client's, past or present. */
  owns(sessionId: string): boolean {
    return this.#sessionIds.includes(sessionId)
  }

  /** Tries each server once, after the last session has ended. */
  async connect(): Promise<Session> {
    await this.#disconnected
    if (this.#stopping) throw closed()
    return new Promise((resolve, reject) => {
      this.#native.connect()
      this.#onConnected = resolve
      this.#disconnected = new Promise<string>((ended) => (this.#onDisconnected = ended)).then(
        (cause) => reject(new StoreError('unavailable', cause)),
      )
    })
  }

  /** Joins the thread. A goodbye removes the session's ephemeral nodes first. */
  stop(goodbye: boolean): Promise<void> {
    const session = this.#session
    const saysGoodbye = goodbye && session?.hasEnded === false
    session?.end('the session has ended', goodbye)
    const halt = () => {
      this.#native.stop()
      this.#onDisconnected('the session has ended')
    }
    this.#stopping ??= saysGoodbye ? this.#disconnected.then(halt) : Promise.resolve()
    if (!saysGoodbye) halt()
    return this.#stopping
  }

  #takeEvents(): void {
    for (const event of this.#native.takeEvents()) {
      if (event.type === 'connected') {
        if (this.#sessionIds.push(event.sessionId) > REMEMBERED_SESSIONS) this.#sessionIds.shift()
        const { sessionId, timeoutMs } = event
        this.#session = new Session(
          this.#native,
          this.#chroot,
          sessionId,
          timeoutMs,
          this.#setsAcls,
        )
        this.#onConnected(this.#session)
      } else if (event.type === 'disconnected') {
        this.#session?.end(event.cause)
        this.#onDisconnected(event.cause)
      } else {
        this.#session?.receive(event)
      }
    }
  }
}
