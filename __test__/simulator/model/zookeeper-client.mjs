// Stands in for crates/binding's NativeZooKeeper: one connection and one session at a time.

import { running } from '../scheduler.mjs'
import { ZOOKEEPER_HOST } from './zookeeper.mjs'

export class ZooKeeperClient {
  #process = running.process
  #events = []
  #end
  #watchdog

  constructor(_hosts, _login, timeoutMs, wake) {
    this.timeoutMs = timeoutMs
    this.wake = wake
  }

  connect() {
    const { timeoutMs } = this
    let isConnected = false
    const end = this.#process.broker.world.network.dial(this.#process, ZOOKEEPER_HOST, {
      onOpen() {},
      onMessage: (event) => {
        isConnected = true
        this.#post(event)
      },
      onClose: () => this.#lose('the connection was lost'),
    })
    this.#end = end
    end.send({ request: { type: 'connect', timeoutMs } })
    const watch = (silences) => {
      if (silences === 2) return this.#lose('no server answers')
      const next = () => watch(isConnected && !end.isSilent ? 0 : silences + 1)
      this.#watchdog = this.#process.after(timeoutMs / 3, next)
    }
    watch(0)
  }

  send(id, request) {
    this.#end?.send({ id, request })
  }

  disconnect(saysGoodbye) {
    const end = this.#end
    if (saysGoodbye) return end?.send({ request: { type: 'goodbye' } })
    this.#process.after(0, () => end === this.#end && this.#lose('the session was ended'))
  }

  takeEvents() {
    return this.#events.splice(0)
  }

  stop() {
    this.#end?.close()
    this.#watchdog?.cancel()
    this.#end = undefined
  }

  #lose(cause) {
    if (this.#end === undefined) return
    this.stop()
    this.#post({ type: 'disconnected', cause })
  }

  #post(event) {
    if (this.#events.push(event) === 1) queueMicrotask(this.wake)
  }
}
