import { once } from 'node:events'
import { Session } from 'node:inspector/promises'
import test from 'ava'
import { produceOne } from '../support/ask.mjs'
import { addressOfLeader, startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { until } from '../support/until.mjs'

const topics = { orders: { partitions: 3 } }

/** Runs code on the loop of a broker's thread, or with the id 0 on that of the store's. */
async function runInThread(brokerId, code) {
  const expression = `setImmediate(() => { ${code} })`
  const message = JSON.stringify({ id: 1, method: 'Runtime.evaluate', params: { expression } })
  const session = new Session()
  const workers = []
  let answers = 0
  session.connect()
  session.on('NodeWorker.attachedToWorker', ({ params }) => workers.push(params))
  session.on('NodeWorker.receivedMessageFromWorker', () => answers++)
  await session.post('NodeWorker.enable', { waitForDebuggerOnStart: false })
  // The store is spawned first, and then the brokers in order.
  const threadIdOf = ({ workerInfo }) => Number(/\d+/.exec(workerInfo.title))
  const ours = workers.filter(({ workerInfo }) => workerInfo.title.endsWith('klamm'))
  const { sessionId } = ours.toSorted((a, b) => threadIdOf(a) - threadIdOf(b))[brokerId]
  await session.post('NodeWorker.sendMessageToWorker', { sessionId, message })
  await until(() => answers > 0)
  session.disconnect()
}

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
  await runInThread(0, `throw new Error('a bug')`)
  await until(() => warnings.length === 3)
  t.true(warnings.includes("The cluster's store has failed: a bug"))
  await t.throwsAsync(cluster.broker(1).restart())
  await t.notThrowsAsync(cluster.stop())
})
