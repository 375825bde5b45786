// Drives Consumers.java. A JVM takes seconds to start, so one serves many tests.

import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

import { spawnJava } from '#scripts/jvm/tools.js'

import { until } from '../../support/until.mjs'

const PROGRAM = fileURLToPath(new URL('Consumers.java', import.meta.url))

/** A killed member is waited for this long, and a live one on a busy machine must not miss it. */
const SESSION_TIMEOUT_MS = 8000
const HEARTBEAT_INTERVAL_MS = 200

export const BROKER_CONFIG = {
  'klamm.profile': 'production',
  'group.initial.rebalance.delay.ms': 0,
  'group.consumer.session.timeout.ms': SESSION_TIMEOUT_MS,
  'group.consumer.heartbeat.interval.ms': HEARTBEAT_INTERVAL_MS,
}

const CLASSIC = {
  'group.protocol': 'classic',
  'session.timeout.ms': SESSION_TIMEOUT_MS,
  'heartbeat.interval.ms': HEARTBEAT_INTERVAL_MS,
}

/** A consumer's settings for each way to rebalance. */
export const PROTOCOLS = {
  classic: CLASSIC,
  cooperative: {
    ...CLASSIC,
    'partition.assignment.strategy': 'org.apache.kafka.clients.consumer.CooperativeStickyAssignor',
  },
  consumer: { 'group.protocol': 'consumer' },
}

export class Jvm {
  #child
  #listeners = []
  #failure

  static async start() {
    return new Jvm(await spawnJava(PROGRAM))
  }

  constructor(child) {
    this.#child = child
    createInterface(child.stdout).on('line', (line) => {
      const { id, kind, data } = JSON.parse(line)
      this.#listeners[id](kind, data)
    })
    this.ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr]) => {
      this.#failure = new Error(`The JVM has ended\n${stderr}`)
    })
  }

  kill() {
    this.#child.kill('SIGKILL')
    return this.ended
  }

  /** Gives the id under which `onEvent(kind, data)` will be called. */
  listen(onEvent) {
    return this.#listeners.push(onEvent) - 1
  }

  order(order) {
    this.#child.stdin.write(`${JSON.stringify(order)}\n`)
  }

  until(condition) {
    return until(() => {
      if (this.#failure) throw this.#failure
      return condition()
    })
  }

  /** What ConsumerGroupCommand prints. */
  async groupTool(address, ...args) {
    let result
    const id = this.listen((_, printed) => (result = { printed }))
    this.order({ verb: 'tool', id, args: ['--bootstrap-server', address, ...args] })
    return (await this.until(() => result)).printed
  }
}

/** The rows of a table that the tool has printed, by the names of the columns. */
export function tableIn(printed) {
  const lines = printed.split('\n').map((line) => line.trim().split(/\s+/))
  const start = lines.findIndex(([first]) => first === 'GROUP' || first === 'TOPIC')
  if (start < 0) return []
  const [head, ...rows] = lines.slice(start).filter(([first]) => first !== '')
  return rows.map((row) => Object.fromEntries(head.map((name, column) => [name, row[column]])))
}
