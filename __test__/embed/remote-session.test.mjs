import { join } from 'node:path'
import { MessageChannel } from 'node:worker_threads'
import test from 'ava'
import { RemoteSession } from '#dist/embed/remote-session.js'
import { ServiceThread } from '#dist/embed/service-thread.js'
import { candidate, testStoreContract } from '../metadata/store-contract.mjs'
import { ROOT } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const NEVER_MS = 600_000

/** A store in a worker of its own, as `startCluster` runs it. */
async function openStore(t) {
  const plan = { dataDir: scratchFolder(t), brokers: 3 }
  const entryFile = join(ROOT, 'dist/embed/store-worker.js')
  const spawn = () => {
    const thread = new ServiceThread({ title: 'It', entryFile, logOutput: process.stderr })
    return { thread, ready: thread.start(plan) }
  }
  let leases = 0
  const store = {
    ...spawn(),
    async lease({ brokerId = ++leases, timeoutMs = NEVER_MS } = {}) {
      const clusterId = await store.ready
      const { port1, port2: port } = new MessageChannel()
      await store.thread.calls.call('grant', brokerId, port1, timeoutMs)
      return { port, clusterId, timeoutMs }
    },
    connect: async (options) => new RemoteSession(await store.lease(options)),
    async restart() {
      await stop()
      Object.assign(store, spawn())
    },
  }
  const stop = async () => {
    store.thread.stop()
    await store.thread.ended
  }
  t.teardown(stop)
  return store
}

testStoreContract('store in another thread', openStore)

async function controllerOn(lease) {
  const session = new RemoteSession(lease)
  await session.registerBroker(1, [])
  return { session, epoch: await session.elect(candidate(1)) }
}

const isDeserted = async (session) => {
  const { brokerIds, controller } = await session.membership()
  return brokerIds.length === 0 && controller === undefined
}

test('a lease ends with its port', async (t) => {
  const store = await openStore(t)
  const lease = await store.lease()
  const { session } = await controllerOn(lease)
  lease.port.close()
  const other = await store.connect()
  await until(() => isDeserted(other))
  await t.throwsAsync(session.read(0), { name: 'StoreError', code: 'closed' })
})

test("a broker's new lease ends its last one", async (t) => {
  const store = await openStore(t)
  await controllerOn(await store.lease({ brokerId: 1 }))
  t.true(await isDeserted(await store.connect({ brokerId: 1 })))
})

test('a controller that is stuck loses its role, and returns as a plain broker', async (t) => {
  const store = await openStore(t)
  const other = await store.connect()
  // Its renewals never come in time, as those of a blocked thread would not.
  const lease = { ...(await store.lease({ timeoutMs: 1000 })), timeoutMs: NEVER_MS }
  const { session, epoch } = await controllerOn(lease)
  await until(() => isDeserted(other))
  t.true((await other.elect(candidate(2))) > epoch)
  await t.throwsAsync(session.append(epoch, 0, [Buffer.from('late')]), { code: 'fenced' })
  t.like(await session.membership(), { brokerIds: [1], controller: { brokerId: 2 } })
})

test("watchers learn that the store's thread has died", async (t) => {
  const store = await openStore(t)
  const session = await store.connect()
  const told = new Promise((resolve) => session.watch('log', resolve))
  store.thread.kill()
  await told
  await t.throwsAsync(session.read(0), { code: 'closed' })
})
