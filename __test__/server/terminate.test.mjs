import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import test from 'ava'
import { startTestBroker } from '../support/broker.mjs'
import { connect } from '../support/client.mjs'
import { ROOT } from '../support/node-process.mjs'
import { batchOf, produce, readAll } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const BROKER = `
  const { parentPort, workerData: { root, settings } } = require('node:worker_threads')
  require(root + '/dist/server/broker-server.js').BrokerServer.start({
    config: require(root + '/dist/config/broker-config.js').BrokerConfig.from(settings),
    logger: require(root + '/dist/logging/logger.js').silentLogger,
    topics: { t: {} },
  }).then((server) => parentPort.postMessage(server.endpoints[0].port))`

test("terminating a broker's worker under load frees its folder and loses nothing", async (t) => {
  const dataDir = scratchFolder(t)
  const settings = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': dataDir }
  const acknowledged = new Map()
  for (let life = 0; life < 5; life++) {
    const worker = new Worker(BROKER, { eval: true, workerData: { root: ROOT, settings } })
    const client = await connect(`127.0.0.1:${(await once(worker, 'message'))[0]}`)
    let sent = 0
    const keepSending = async (compression) => {
      for (;;) {
        const value = `${life} ${sent++}`
        if (sent === 500) void worker.terminate()
        const { baseOffset } = await produce(client, 't', batchOf([value], { compression }))
        acknowledged.set(baseOffset, value)
      }
    }
    await Promise.allSettled([...['none', 'gzip', 'none'].map(keepSending), once(worker, 'exit')])
  }
  const values = await readAll(await (await startTestBroker(t, { dataDir })).connect(), 't')
  t.true(acknowledged.size > 2000)
  for (const [offset, value] of acknowledged) t.is(values[offset], value)
})
