import type { NativeZooKeeper, ZooKeeperEvent, ZooKeeperOperation, ZooKeeperRequest } from '#addon'
import { StoreError } from '../metadata-store.js'

export type Operation = ZooKeeperOperation
export type Answer = Extract<ZooKeeperEvent, { id: number }>

type Watch = 'watchNode' | 'watchChildren'

export interface Node {
  readonly data: Buffer
  readonly version: number
  /** The session of an ephemeral node. */
  readonly owner: string
}

/** Why a write changed nothing. */
export interface Refusal {
  readonly type: 'noNode' | 'nodeExists' | 'badVersion'
  readonly path: string
}

/** ZooKeeper drops the connection of a request above 1,048,575 bytes, with no error to tell why. */
const MAX_WRITE_BYTES = 768 * 1024

/** What an operation takes beside its path and data: headers, lengths, a version or an ACL. */
const OPERATION_BYTES = 64

/**
 * One ZooKeeper session, which lasts as long as its connection. Paths are below the chroot. Calls
 * take effect in their order, so a caller need not wait for one before it makes the next.
 */
export class Session {
  readonly #waiting = new Map<number, (answer: Answer | StoreError) => void>()
  #nextId = 0
  #ending: StoreError | undefined
  #announceEnd!: (ending: StoreError) => void
  readonly ended = new Promise<StoreError>((resolve) => (this.#announceEnd = resolve))

  constructor(
    private readonly native: NativeZooKeeper,
    readonly chroot: string,
    readonly id: string,
    /** What the server granted. */
    readonly timeoutMs: number,
    /** Whether the nodes that it creates are closed to other users. */
    readonly setsAcls: boolean,
  ) {}

  get hasEnded(): boolean {
    return this.#ending !== undefined
  }

  async get(path: string): Promise<Node | undefined> {
    const answer = await this.#ask({ type: 'get', path: this.chroot + path })
    return answer.type === 'node' ? answer : undefined
  }

  /** For a node that every cluster has. */
  async require(path: string): Promise<Node> {
    return (await this.get(path)) ?? this.#lacks(path)
  }

  async list(path: string): Promise<string[]> {
    const answer = await this.#ask({ type: 'list', path: this.chroot + path })
    return answer.type === 'children' ? answer.names : this.#lacks(path)
  }

  /** Resolves at the next change that later reads may have missed, or at the session's end. */
  async changed(path: string, subject: Watch = 'watchNode'): Promise<void> {
    const answer = await this.#ask({ type: subject, path: this.chroot + path }).catch(
      () => undefined,
    )
    if (answer?.type === 'noNode') this.end(`${path} is missing`)
  }

  /** Reacts now and after each change. The watch is set first, so no change falls between the two. */
  async follow(path: string, subject: Watch, react: () => void | Promise<void>): Promise<void> {
    while (!this.hasEnded) {
      const changed = this.changed(path, subject)
      await react()
      await changed
    }
  }

  /** Later reads see every write that was acknowledged before, by any server. */
  sync(): void {
    // If this fails, so do they.
    this.#ask({ type: 'sync' }).catch(() => undefined)
  }

  /** All of the operations land, or none. */
  write(operations: readonly Operation[]): Promise<Refusal | undefined> {
    return this.#write(this.chroot, operations)
  }

  /** Closes a node to other users. One that has gone is no matter. */
  async protect(path: string): Promise<void> {
    await this.#ask({ type: 'protect', path: this.chroot + path })
  }

  async makeChroot(): Promise<void> {
    let path = ''
    for (const name of this.chroot.split('/').slice(1)) {
      path += `/${name}`
      // Creating one that exists is refused unless its parent may be written.
      const { type } = await this.#ask({ type: 'get', path })
      if (type === 'noNode') await this.#write('', [{ type: 'create', path }])
    }
  }

  sizeOf(operation: Operation): number {
    const dataBytes = 'data' in operation ? (operation.data?.length ?? 0) : 0
    return OPERATION_BYTES + Buffer.byteLength(this.chroot + operation.path) + dataBytes
  }

  /** Fails every call. Without a goodbye, the ephemeral nodes stay for a later session to take. */
  end(cause: string, goodbye = false): StoreError {
    if (this.#ending) return this.#ending
    const ending = (this.#ending = new StoreError('unavailable', cause))
    this.native.disconnect(goodbye)
    for (const settle of this.#waiting.values()) settle(ending)
    this.#waiting.clear()
    this.#announceEnd(ending)
    return ending
  }

  receive(answer: Answer): void {
    this.#waiting.get(answer.id)?.(answer)
    this.#waiting.delete(answer.id)
  }

  /** Someone has deleted the cluster's nodes. The next session finds out what is left. */
  #lacks(path: string): never {
    throw this.end(`${path} is missing`)
  }

  async #write(root: string, operations: readonly Operation[]): Promise<Refusal | undefined> {
    const bytes = operations.reduce((sum, operation) => sum + this.sizeOf(operation), 0)
    if (bytes > MAX_WRITE_BYTES)
      throw new Error(`A write of ${bytes} bytes is too large for ZooKeeper`)
    const rooted = operations.map((operation): Operation => {
      const path = root + operation.path
      if (operation.type !== 'create') return { ...operation, path }
      // What lies above the chroot may be shared with other clusters.
      return { ...operation, path, private: this.setsAcls && path.startsWith(this.chroot) }
    })
    const answer = await this.#ask({ type: 'write', operations: rooted })
    if (!('index' in answer)) return undefined
    return { type: answer.type, path: operations[answer.index]?.path ?? '' }
  }

  #ask(request: ZooKeeperRequest): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.#ending) return reject(this.#ending)
      const id = this.#nextId++ >>> 0
      this.native.send(id, request)
      this.#waiting.set(id, (answer) =>
        answer instanceof StoreError ? reject(answer) : resolve(answer),
      )
    })
  }
}
