// A ZooKeeper ensemble: versioned nodes, atomic writes, sessions that expire, one-shot watches, and
// reads that lag until a sync.

import { Process } from '../scheduler.mjs'

export const ZOOKEEPER_HOST = 'zookeeper'
const TICK_MS = 250
const NO_OWNER = '0x0'
const EMPTY = Buffer.alloc(0)

const parentOf = (path) => path.slice(0, path.lastIndexOf('/'))
const nameOf = (path) => path.slice(path.lastIndexOf('/') + 1)

export class ZooKeeper {
  sessions = new Set()
  /** That a read does not catch up with the ensemble first. */
  staleChance = 0
  losesNextAnswer = false
  #zxid = 0
  /** By path, each state that the node has had: `{ zxid, node }`. */
  #histories = new Map([['', [{ zxid: 0, node: { data: EMPTY, version: 0, names: [] } }]]])

  /** `onWrite(session, operations)` hears of each write, just before it lands. */
  constructor(world, onWrite) {
    this.world = world
    this.onWrite = onWrite
    this.process = new Process(world.scheduler, ZOOKEEPER_HOST)
    const accept = (end) => this.#accept(end)
    world.network.listeners.set(ZOOKEEPER_HOST, { process: this.process, accept })
    this.#tick()
  }

  get(path, zxid = this.#zxid) {
    return this.#histories.get(path)?.findLast((state) => state.zxid <= zxid)?.node
  }

  expire(session) {
    session.end.close()
    if (!this.sessions.delete(session)) return
    const owned = [...session.ephemerals].filter((path) => this.get(path)?.owner === session.id)
    this.#write(
      session,
      owned.map((path) => ({ type: 'delete', path })),
    )
  }

  #tick() {
    for (const session of this.sessions) {
      session.silentMs =
        session.end.isClosed || session.end.isSilent ? session.silentMs + TICK_MS : 0
      if (session.silentMs <= session.timeoutMs) continue
      if (session.end.peer.process.isPaused) this.world.reach("a paused broker's session expires")
      this.expire(session)
    }
    this.process.after(TICK_MS, () => this.#tick())
  }

  #accept(end) {
    const id = `0x${end.id.toString(16)}`
    const session = { id, end, silentMs: 0, zxid: 0, watches: [], ephemerals: new Set() }
    return { onMessage: (message) => this.#serve(session, message), onClose() {} }
  }

  #serve(session, { id, request }) {
    const { type, path } = request
    const isRead = type === 'get' || type === 'list' || type.startsWith('watch')
    if (!isRead || !this.world.random.chance(this.staleChance)) session.zxid = this.#zxid
    const node = isRead ? this.get(path, session.zxid) : undefined
    if (isRead && node !== this.get(path)) this.world.reach('a ZooKeeper read is stale')
    const answer = (fields) => session.end.send({ id, ...fields })
    if (type === 'connect') {
      session.timeoutMs = request.timeoutMs
      this.sessions.add(session)
      answer({ type: 'connected', sessionId: session.id, timeoutMs: session.timeoutMs })
    } else if (type === 'goodbye') {
      this.expire(session)
    } else if (type === 'write') {
      const outcome = this.#write(session, request.operations)
      if (this.losesNextAnswer) session.end.break(this.world.random.chance(0.3))
      this.losesNextAnswer = false
      if (session.end.isBroken) this.world.reach('the answer to a ZooKeeper write is lost')
      answer(outcome)
    } else if (type === 'sync') {
      answer({ type: 'done' })
    } else if (node === undefined && type !== 'watchNode') {
      answer({ type: 'noNode', index: 0 })
    } else if (type === 'get') {
      answer({ type: 'node', data: node.data, version: node.version, owner: node.owner })
    } else if (type === 'list') {
      answer({ type: 'children', names: [...node.names] })
    } else {
      session.watches.push({ id, type, path, node })
      this.#fireWatches(session)
    }
  }

  #write(session, operations) {
    const zxid = this.#zxid + 1
    const changed = new Map()
    const get = (path) => (changed.has(path) ? changed.get(path) : this.get(path))
    for (const [index, { type, path, data = EMPTY, version, ephemeral }] of operations.entries()) {
      const [node, parent] = [get(path), get(parentOf(path))]
      if (type === 'create') {
        if (node || !parent) return { type: node ? 'nodeExists' : 'noNode', index }
        const owner = ephemeral ? session.id : NO_OWNER
        if (ephemeral) session.ephemerals.add(path)
        changed.set(path, { data, version: 0, owner, names: [], dataZxid: zxid })
        changed.set(parentOf(path), { ...parent, names: [...parent.names, nameOf(path)] })
        continue
      }
      if (!node) return { type: 'noNode', index }
      if (version !== undefined && version !== node.version) return { type: 'badVersion', index }
      if (type === 'set')
        changed.set(path, { ...node, data, version: node.version + 1, dataZxid: zxid })
      if (type !== 'delete') continue
      const names = parent.names.filter((name) => name !== nameOf(path))
      changed.set(path, undefined).set(parentOf(path), { ...parent, names })
    }
    this.onWrite(session, operations)
    session.zxid = this.#zxid = zxid
    for (const [path, node] of changed) {
      if (!this.#histories.has(path)) this.#histories.set(path, [])
      this.#histories.get(path).push({ zxid, node })
    }
    for (const watcher of this.sessions) this.#fireWatches(watcher)
    return { type: 'done' }
  }

  #fireWatches(session) {
    session.watches = session.watches.filter(({ id, type, path, node }) => {
      const part = type === 'watchNode' ? 'dataZxid' : 'names'
      if (this.get(path)?.[part] === node?.[part]) return true
      session.zxid = this.#zxid
      session.end.send({ id, type: 'done' })
      return false
    })
  }
}
