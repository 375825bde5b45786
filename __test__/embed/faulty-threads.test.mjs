import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { Session } from 'node:inspector/promises'
import { join } from 'node:path'
import test from 'ava'
import { metadataOf, produceOne } from '../support/ask.mjs'
import { addressOfLeader, startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const topics = { orders: { partitions: 3 } }

/** Runs code on the loop of a broker's thread, or without an id on that of the store's. */
async function runInThread(brokerId, code) {
  const expression = `((require) => {
    if (require('node:worker_threads').workerData.settings?.['node.id'] != ${brokerId}) return
    setImmediate(() => { ${code} })
  })(process.getBuiltinModule)`
  const message = JSON.stringify({ id: 1, method: 'Runtime.evaluate', params: { expression } })
  const session = new Session()
  const sessionIds = []
  let answers = 0
  session.connect()
  session.on('NodeWorker.attachedToWorker', ({ params }) => sessionIds.push(params.sessionId))
  session.on('NodeWorker.receivedMessageFromWorker', () => answers++)
  await session.post('NodeWorker.enable', { waitForDebuggerOnStart: false })
  for (const sessionId of sessionIds) {
    await session.post('NodeWorker.sendMessageToWorker', { sessionId, message })
  }
  await until(() => answers >= sessionIds.length)
  session.disconnect()
}

test.serial('a controller whose thread is stuck is replaced, and rejoins unaided', async (t) => {
  const config = { 'broker.session.timeout.ms': 1500 }
  const cluster = await startEmbeddedCluster(t, { topics, config })
  const stuckId = (await metadataOf(cluster.bootstrapServers[0])).controllerId
  const other = cluster.bootstrapServers[stuckId % 3]
  const signalFile = join(scratchFolder(t), 'go-on')
  await runInThread(
    stuckId,
    `while (!require('node:fs').existsSync(${JSON.stringify(signalFile)})) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20)
    }`,
  )
  const replaced = await until(async () => {
    const metadata = await metadataOf(other)
    return metadata.brokers.every(({ nodeId }) => nodeId !== stuckId) && metadata
  }).finally(() => writeFileSync(signalFile, ''))
  t.not(replaced.controllerId, stuckId)
  await until(async () => {
    const { partitions } = (await metadataOf(other)).topics[0]
    return partitions.every(({ isrNodes }) => isrNodes.length === 3)
  })
})

test.serial('a broker that fails is a warning, and can be restarted', async (t) => {
  const cluster = await startEmbeddedCluster(t, { topics })
  const leader = await cluster.leaderOf('orders', 0)
  const warned = once(process, 'warning')
  await runInThread(leader, `throw new Error('a bug')`)
  t.like((await warned)[0], { name: 'KlammWarning', message: `Broker ${leader} has failed: a bug` })
  await t.throwsAsync(cluster.broker(leader).metrics(), { message: /a bug/ })
  t.like(await produceOne(await addressOfLeader(cluster, 'orders'), 'orders'), { errorCode: 0 })
  await cluster.broker(leader).restart()
  t.like(await cluster.broker(leader).metrics(), { RequestQueueSize: 0 })
})

test.serial('when the store fails, the brokers stop and the host is warned', async (t) => {
  const cluster = await startEmbeddedCluster(t, { brokers: 2 })
  const warnings = []
  process.on('warning', ({ message }) => warnings.push(message))
  await runInThread(undefined, `throw new Error('a bug')`)
  await until(() => warnings.length === 3)
  t.true(warnings.includes("The cluster's store has failed: a bug"))
  await t.throwsAsync(cluster.broker(1).restart())
  await t.notThrowsAsync(cluster.stop())
})
