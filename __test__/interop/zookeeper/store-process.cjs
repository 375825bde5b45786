// Broker 1's store as the controller, in a process that a test can freeze, block or kill.

const { readdirSync, readSync, writeSync } = require('node:fs')
const { readFile } = require('node:fs/promises')
const { setTimeout: delay } = require('node:timers/promises')
const { isMainThread, Worker } = require('node:worker_threads')

const { BrokerConfig } = require('#dist/config/broker-config.js')
const { silentLogger: logger } = require('#dist/logging/logger.js')
const { openStore } = require('#dist/server/open-store.js')
const { SystemClock } = require('#dist/time/system-clock.js')

const [mode, connect, dataDir, sessionTimeoutMs] = process.argv.slice(2)

const say = (line) => writeSync(1, `${line}\n`)

function blockUntilInput() {
  readSync(0, Buffer.alloc(1))
}

/** A thread that has been joined can stay in the list for a moment. */
async function untilThreads(count) {
  const nameOf = (id) => readFile(`/proc/self/task/${id}/comm`, 'utf8').catch(() => '')
  const { until } = await import('../../support/until.mjs')
  await until(async () => {
    const names = await Promise.all(readdirSync('/proc/self/task').map(nameOf))
    return names.filter((name) => name === 'klamm-zookeeper\n').length === count
  })
  say(`threads ${count}`)
}

function open() {
  const config = BrokerConfig.from({
    'zookeeper.connect': connect,
    'zookeeper.session.timeout.ms': sessionTimeoutMs,
    'log.dirs': dataDir,
  })
  return openStore({ config, logger, clock: new SystemClock(console.error) })
}

async function becomeController() {
  const store = await open()
  await store.session.registerBroker(1, [])
  const epoch = await store.session.elect({ brokerId: 1, host: 'broker-1.test', port: 9092 })
  say('controller')
  return { ...store, epoch }
}

const MODES = {
  idle: becomeController,

  async write() {
    const { session, epoch } = await becomeController()
    for (let offset = 0; ; offset++) {
      const error = await session.append(epoch, offset, [Buffer.from('x')]).catch((it) => it)
      if (error?.code === 'unavailable') offset--
      else if (error) return say(`refused ${error.code}`)
      await delay(20)
    }
  },

  async block() {
    const { session } = await becomeController()
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, sessionTimeoutMs / 2)
    say(`woke as controller ${(await session.membership()).controller?.brokerId}`)
    blockUntilInput()
  },

  async worker() {
    if (!isMainThread) {
      const { session } = await becomeController()
      for (;;) await Promise.all([session.read(0), delay(5)])
    }
    const worker = new Worker(__filename, { argv: process.argv.slice(2) })
    blockUntilInput()
    await untilThreads(1)
    await worker.terminate()
    await untilThreads(0)
  },

  async abandon() {
    const store = await becomeController()
    await untilThreads(1)
    await store.abandon()
    await untilThreads(0)
  },

  /** Dies after the step of an import that the environment names. */
  async import() {
    const files = require('node:fs/promises')
    const { Session } = require('#dist/native/zookeeper/session.js')
    let stepsLeft = Number(process.env.STEPS)
    const steps = [
      [files, 'rename'],
      [files, 'writeFile'],
      [Session.prototype, 'makeChroot'],
      [Session.prototype, 'write'],
    ]
    for (const [owner, name] of steps) {
      const step = owner[name]
      owner[name] = async function (...args) {
        const result = await step.apply(this, args)
        if (--stepsLeft === 0) process.kill(process.pid, 'SIGKILL')
        return result
      }
    }
    await (await open()).close()
  },
}

void MODES[mode]()
