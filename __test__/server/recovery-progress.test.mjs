import test from 'ava'
import { Engine } from '#dist/native/engine.js'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

test('a long recovery reports its partitions and bytes, and falls silent at its end', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: { partitions: 3 } } })
  const reports = () => broker.logs.filter(({ msg }) => msg === 'Recovering the logs')
  const batch = batchOf(['unsynced'])
  await produce(await broker.connect(), 't', batch)
  await broker.kill()

  // The last partition takes until there has been a report.
  const openLog = Reflect.get(Engine.prototype, 'openLog')
  t.teardown(() => (Engine.prototype.openLog = openLog))
  Engine.prototype.openLog = async function (name, config) {
    if (name.partition === 2) await until(() => reports().some(({ opened }) => opened === 2))
    return openLog.call(this, name, config)
  }
  await broker.start()
  t.like(reports().at(-1), { level: 'info', opened: 2, partitions: 3, scannedBytes: batch.length })

  const count = reports().length
  broker.server.advanceTimers(60_000)
  t.is(reports().length, count)
})
