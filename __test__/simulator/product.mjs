// Loads a private copy of dist/, in which all that reaches outside the JavaScript thread is a model.

import assert from 'node:assert/strict'
import * as crypto from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, relative } from 'node:path'
import { compileFunction } from 'node:vm'

import { Engine } from './model/engine.mjs'
import { ZooKeeperClient } from './model/zookeeper-client.mjs'
import { running } from './scheduler.mjs'

const require = createRequire(import.meta.url)
const DIST = dirname(require.resolve('#dist/index.js'))

/** The only changes to the code: limits that a run is too short to reach. */
const LOWERED = {
  'controller/controller.js': ['BETWEEN_SNAPSHOTS = 256 * 1024', 'BETWEEN_SNAPSHOTS = 8 * 1024'],
}

const files = () => running.process.broker.disk.files
const below = (limit) => running.process.broker.world.random.below(limit)

class Clock {
  #process = running.process
  #isStopped = false

  constructor(onError) {
    this.onError = onError
  }

  wallMs() {
    return this.#process.broker.wallMs()
  }

  monotonicMs() {
    return this.#process.scheduler.nowMs
  }

  after(delayMs, callback) {
    const run = () => {
      try {
        if (!this.#isStopped) callback()
      } catch (error) {
        this.onError(error)
      }
    }
    return this.#process.after(Math.max(1, Math.ceil(delayMs)), run, true)
  }

  stop() {
    this.#isStopped = true
  }
}

const MODELS = {
  '#addon': { NativeEngine: Engine, NativeZooKeeper: ZooKeeperClient },
  'time/system-clock.js': { SystemClock: Clock },
  'node:crypto': {
    ...crypto,
    randomInt: below,
    randomUUID: () =>
      Array.from({ length: 8 }, () => (0x1_0000 + below(0x1_0000)).toString(16).slice(1)).join(''),
  },
  'node:perf_hooks': {
    performance: {
      now: () => running.process.scheduler.nowMs,
      eventLoopUtilization: () => ({ active: 0 }),
    },
  },
  'node:timers/promises': {
    setImmediate: () => new Promise((resolve) => running.process.after(0.01, resolve)),
  },
  'node:fs': { existsSync: (path) => files().has(path) },
  'node:fs/promises': {
    readFile: async (path) => files().get(path),
    writeFile: async (path, data) => void files().set(path, data),
    rm: async (path) => void files().delete(path),
    rename: async (from, to) => void files().set(to, files().get(from)).delete(from),
    open: async () => ({ sync: async () => {}, close: async () => {} }),
  },
}

const modules = new Map()

/** `name` is a path within dist/. */
export function load(name) {
  if (name in MODELS) return MODELS[name]
  if (modules.has(name)) return modules.get(name).exports
  const module = { exports: {} }
  modules.set(name, module)
  const filename = join(DIST, name)
  let source = readFileSync(filename, 'utf8').replaceAll('await import(', 'await require(')
  if (name in LOWERED) {
    assert.ok(source.includes(LOWERED[name][0]), `${name} has no ${LOWERED[name][0]}`)
    source = source.replace(...LOWERED[name])
  }
  const found = new Map()
  const find = (specifier) =>
    specifier.startsWith('.')
      ? load(relative(DIST, join(dirname(filename), specifier)))
      : (MODELS[specifier] ?? require(specifier))
  const requireHere = (specifier) =>
    found.get(specifier) ?? found.set(specifier, find(specifier)).get(specifier)
  const run = compileFunction(source, ['exports', 'require', 'module'], { filename })
  run(module.exports, requireHere, module)
  return module.exports
}
