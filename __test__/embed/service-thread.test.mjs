import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { mock } from 'node:test'
import { runInNewContext } from 'node:vm'
import test from 'ava'
import { revive, sendable } from '#dist/embed/calls.js'
import { LoneBroker } from '#dist/embed/lone-broker.js'
import { ServiceThread } from '#dist/embed/service-thread.js'
import { scratchFolder } from '../support/scratch-folder.mjs'

const READY = `host.postMessage({ kind: 'ready', value: {} })`

/** A thread that runs `code` in place of a broker, so that it can misbehave at will. */
function threadOf(t, code, stopDeadlineMs = 60_000) {
  const entryFile = join(scratchFolder(t), 'worker.cjs')
  writeFileSync(entryFile, `const host = require('node:worker_threads').parentPort\n${code}`)
  return new ServiceThread({
    title: 'The broker',
    entryFile,
    logOutput: process.stderr,
    stopDeadlineMs,
  })
}

/** `code` runs at the first message after the plan. */
async function brokerFrom(t, code, stopDeadlineMs) {
  const script = `host.once('message', () => { ${READY}; host.on('message', () => { ${code} }) })`
  const broker = new LoneBroker({ settings: {} }, () => threadOf(t, script, stopDeadlineMs))
  await broker.start()
  return broker
}

const survives = test.macro({
  async exec(t, code, cause) {
    const warned = once(process, 'warning')
    const broker = await brokerFrom(t, code)
    await t.throwsAsync(broker.member.handle.metrics(), { message: cause })
    const [warning] = await warned
    t.is(warning.name, 'KlammWarning')
    t.regex(warning.message, cause)
    await t.notThrowsAsync(broker.stop())
  },
  title: (title) => `the host is warned of ${title}, and can still call stop`,
})

test.serial('an uncaught exception', survives, `throw new Error('a bug')`, /a bug/)
test.serial('a thread that exits', survives, 'process.exit(3)', /ended with code 3/)
test.serial(
  'a broker that stops itself',
  survives,
  `host.postMessage({ kind: 'failed', error: new Error('no disk') }); host.close()`,
  /no disk/,
)

test.serial('a thread that dies before it is ready fails the start', async (t) => {
  await t.throwsAsync(threadOf(t, `require('./missing.node')`).start({}), {
    message: /missing\.node/,
  })
})

test.serial('a stop that fails rejects with the cause', async (t) => {
  const broker = await brokerFrom(t, `throw Error('EIO')`)
  await t.throwsAsync(broker.stop(), { message: 'EIO' })
})

test.serial(
  'a thread that will not stop is terminated at the deadline, under fake timers too',
  async (t) => {
    const broker = await brokerFrom(t, 'for (;;);', 20)
    mock.timers.enable()
    const outcome = await broker.stop().catch((error) => error)
    mock.timers.reset()
    t.regex(outcome.message, /did not stop within 20 ms/)
  },
)

test("a worker's error is of the caller's realm, as Jest needs it, and keeps its stack", (t) => {
  const foreign = runInNewContext('new TypeError("no such API")')
  const revived = revive(sendable(foreign))
  t.true(revived instanceof TypeError)
  t.like(revived, { message: 'no such API', stack: foreign.stack })
})
