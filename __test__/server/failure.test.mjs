import test from 'ava'
import { CreateTopicsApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, produce, readAll } from '../support/requests.mjs'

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
