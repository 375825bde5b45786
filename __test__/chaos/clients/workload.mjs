// Runs the client programs, records what they print, and knows whether they are getting on.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'

import { QUICK_START_FLAGS, spawnJava } from '#scripts/jvm/tools.js'

import { PYTHON } from '../../support/python.mjs'
import { History } from '../history.mjs'
import { untilRecovered } from '../patience.mjs'

export const PARTITIONS = 3

const JVM_FLAGS = [...QUICK_START_FLAGS, '-Xmx384m']

const partitionsOf = (topic) => Array.from({ length: PARTITIONS }, (_, n) => `${topic}-${n}`)

/** The Java client's idempotent producer and groups. `isFull` adds transactions and librdkafka. */
export class Workload {
  topics
  history = new History()
  /** Whether the history has the final read. */
  isFinished = false
  /** What `untilFlowing` waited for longest. */
  slowestDuty
  #isFull
  #programs = []
  /** What must happen again and again. */
  #duties
  #undone = new Set()
  /** The sends that have no acknowledgement yet, by value. */
  #sends = new Map()
  #failure

  constructor({ isFull }) {
    this.#isFull = isFull
    const inputs = isFull ? ['plain', 'ledger'] : ['plain']
    this.topics = isFull ? [...inputs, 'copies'] : inputs
    const groups = { classic: inputs, consumer: inputs }
    if (isFull) Object.assign(groups, { librdkafka: inputs, copier: ['ledger'] })
    const writers = isFull ? ['writer', 'librdkafka-writer'] : ['writer']
    const committers = ['transactor-a', 'transactor-b', 'librdkafka-transactor', 'copier']
    this.#duties = [
      ...writers.flatMap((name) => partitionsOf('plain').map((to) => `${name} writes ${to}`)),
      ...Object.entries(groups).flatMap(([group, topics]) =>
        topics.flatMap(partitionsOf).map((partition) => `${group} reads ${partition}`),
      ),
      ...(isFull ? committers.map((name) => `${name} commits`) : []),
      'marker commits',
    ]
  }

  /** The topics must exist. */
  async start(bootstrapServers, seed) {
    const args = [bootstrapServers.join(), `${seed}`, `${PARTITIONS}`]
    if (this.#isFull) {
      this.#watch('librdkafka', spawn(PYTHON, [join(import.meta.dirname, 'clients.py'), ...args]))
    }
    const source = join(import.meta.dirname, 'Clients.java')
    const more = this.#isFull ? ['true', 'librdkafka'] : ['false']
    this.#watch('java', await spawnJava(source, [...args, ...more], { jvmFlags: JVM_FLAGS }))
    await this.untilFlowing()
  }

  /** Waits until every client has done its work once more, on each of its partitions. */
  async untilFlowing() {
    const undone = (this.#undone = new Set(this.#duties))
    this.#sends.clear()
    await this.#until(() => undone.size > 0 && `these never happened: ${[...undone].join(', ')}`)
  }

  /** Ends the writing, lets the groups catch up, and reads everything once more. */
  async finish() {
    // In turn, since the last one makes the final read.
    for (const program of this.#programs) {
      program.child.stdin.write('finish\n')
      await this.#until(() => !program.hasFinished && `the ${program.name} clients did not finish`)
    }
    this.isFinished = true
    await this.close()
  }

  async close() {
    for (const { child } of this.#programs) child.kill('SIGKILL')
    await Promise.all(this.#programs.map(({ ended }) => ended))
  }

  #do(duty) {
    if (this.#undone.delete(duty)) this.slowestDuty = duty
  }

  #until(findObstacle) {
    return untilRecovered(() => {
      if (this.#failure !== undefined) throw new Error(this.#failure)
      return findObstacle()
    })
  }

  #watch(name, child) {
    const program = { name, child, hasFinished: false }
    // A killed program may end in the middle of a line.
    createInterface(child.stdout).on('line', (line) => child.killed || this.#take(program, line))
    child.stdin.on('error', () => {})
    program.ended = Promise.all([text(child.stderr), once(child, 'close')])
      .then(([stderr]) => stderr, String)
      .then((cause) => (this.#failure ??= `The ${name} clients have ended\n${cause}`))
    this.#programs.push(program)
  }

  #take(program, line) {
    if (!line.startsWith('{')) return void (this.#failure ??= `${program.name} printed: ${line}`)
    const event = JSON.parse(line)
    event.program = program.name
    this.history.add(event)
    const { type, client, group, partition, value } = event
    if (type === 'finished') program.hasFinished = true
    else if (type === 'crash') this.#failure ??= `The client ${client} failed: ${event.error}`
    else if (type === 'send') this.#sends.set(value, `${client} writes ${partition}`)
    else if (type === 'ack') this.#do(this.#sends.get(value))
    else if (type === 'poll') this.#do(`${group} reads ${partition}`)
    else if (type === 'mark') this.#do('marker commits')
    else if (type === 'committed') {
      // One copier may be left without partitions.
      this.#do(`${client.replace(/^copier-.*/, 'copier')} commits`)
    }
  }
}
