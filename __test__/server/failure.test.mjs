import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { CreateTopicsApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { ROOT } from '../support/node-process.mjs'
import { batchOf, fetch, produce, readAll } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

test('a native call that fails stops the broker, spares the process and loses nothing', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['kept']))
  // Rust refuses an array that is too short for a job's result.
  broker.server.engine.jobs.result.fields = new Float64Array(0)
  const topics = [{ name: 'opening', numPartitions: 50, replicationFactor: 1 }]
  await t.throwsAsync(client.send(CreateTopicsApi, 5, { timeoutMs: 60_000, topics }))
  t.regex((await broker.server.failure).message, /too short/)
  await broker.restart()
  t.is(broker.server.engine.control.cleanShutdownEpoch(), null)
  t.deepEqual(await readAll(await broker.connect(), 't'), ['kept'])
})

/** No input makes Rust panic, so this stands for a bug: records are placed beyond their reply. */
function misplaceRecords({ control }) {
  const sendReplies = control.sendReplies.bind(control)
  const placeOfFirstRange = 5
  control.sendReplies = (arena, fields, length) => {
    fields[placeOfFirstRange] = arena.length
    sendReplies(arena, fields, length)
  }
}

// A small reply is written within the call, unless the network thread has its connection just then.
for (const [place, value, message] of [
  ['a native call', 'small', /^range end index/],
  ['a native thread', 'large'.repeat(100_000), /^thread klamm-net-0-\d panicked: range end index/],
]) {
  test(`a panic in ${place} stops the broker, spares the process and loses nothing`, async (t) => {
    const broker = await startTestBroker(t, { topics: { t: {} } })
    await produce(await broker.connect(), 't', batchOf([value]))
    await until(async () => {
      misplaceRecords(broker.server.engine)
      await t.throwsAsync(fetch(await broker.connect(), 't', 0), { name: 'ConnectionClosedError' })
      const failure = await broker.server.failure
      await broker.restart()
      t.is(broker.server.engine.control.cleanShutdownEpoch(), null)
      return message.test(failure.message)
    })
    t.deepEqual(await readAll(await broker.connect(), 't'), [value])
  })
}

test('every function of the addon catches its panics', (t) => {
  const folder = join(ROOT, 'crates/binding/src')
  const exported = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.rs'))
    .flatMap((name) => [
      ...readFileSync(join(folder, name), 'utf8').matchAll(
        /#\[napi\b(.*)\]\s+(?:#\[.*\s+|\/\/.*\s+)*(?:pub\S* )?(?:async |unsafe )*fn (\w+)/g,
      ),
    ])
  t.true(exported.length > 50)
  t.deepEqual(
    exported.filter(([, options]) => !options.includes('catch_unwind')).map(([, , name]) => name),
    [],
  )
})
