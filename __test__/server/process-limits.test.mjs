import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import test from 'ava'
import { FetchApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { connect } from '../support/client.mjs'
import { ROOT, spawnKlamm } from '../support/node-process.mjs'
import { onLinux } from '../support/on-linux.mjs'
import { batchOf, fetchRequest, MIB, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const large = batchOf([Buffer.alloc(600_000)])

async function connectTo(t, address) {
  const client = await connect(address)
  t.teardown(() => client.close())
  return client
}

const createTopic = (client) =>
  client.send(MetadataApi, 12, { topics: [{ name: 't' }], allowAutoTopicCreation: true })

/** `logged` gives the next line that has the text. */
async function startWith128Descriptors(t, settings, nodeArgs = []) {
  const dataDir = scratchFolder(t)
  const klamm = [
    process.execPath,
    ...nodeArgs,
    join(ROOT, 'bin/klamm.js'),
    '--port',
    '0',
    '--data-dir',
    dataDir,
  ]
  const overrides = settings.flatMap((setting) => ['--override', setting])
  const child = spawn('sh', ['-c', 'ulimit -n 128 && exec "$@"', 'sh', ...klamm, ...overrides])
  t.teardown(() => child.kill('SIGKILL') && once(child, 'exit'))
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const logged = async (text) => {
    for (;;) {
      const { value } = await lines.next()
      if (value.includes(text)) return JSON.parse(value)
    }
  }
  const [address] = (await logged('Klamm is ready')).bootstrapServers
  return { child, dataDir, address, logged }
}

test('with 128 descriptors and 200 clients, producing and rolling still work', async (t) => {
  const settings = ['log.segment.bytes=1048576', 'num.partitions=60']
  const { dataDir, address, logged } = await startWith128Descriptors(t, settings)
  const producer = await connectTo(t, address)
  await createTopic(producer)

  const crowd = await Promise.all(Array.from({ length: 200 }, () => connectTo(t, address)))
  t.regex((await logged('Closed a connection')).cause, /open-file limit/)
  for (let partition = 0; partition < 60; partition++) {
    t.is((await produce(producer, 't', batchOf(['a']), { partition })).error, 'NONE')
  }
  for (let round = 0; round < 4; round++) t.is((await produce(producer, 't', large)).error, 'NONE')
  t.is(readdirSync(join(dataDir, 't-0')).filter((name) => name.endsWith('.log')).length, 4)

  // One fetch of every partition would pin more files than may be open.
  const partitions = Array.from({ length: 60 }, (_, partition) => ({
    partition,
    partitionMaxBytes: MIB,
  }))
  const { responses } = await producer.send(FetchApi, 12, { topics: [{ topic: 't', partitions }] })
  t.true(responses[0].partitions.every(({ errorCode }) => errorCode === 0))
  const served = responses[0].partitions.filter(({ records }) => records.length > 0).length
  // Of the 32 files, the sync of rolled segments may hold a few.
  t.true(served >= 28 && served <= 32, `${served} partitions were served`)

  await Promise.all(crowd.map((client) => client.close()))
  // The broker may not have seen them go yet.
  await until(() =>
    connectTo(t, address)
      .then(createTopic)
      .catch(() => false),
  )
})

/** Runs beside the broker. One SIGUSR2 takes every free descriptor, and the next gives them back. */
const HOARDER = `
  import { closeSync, openSync, writeSync } from 'node:fs'
  const taken = []
  process.on('SIGUSR2', () => {
    if (taken.length > 0) return taken.splice(0).forEach((descriptor) => closeSync(descriptor))
    try {
      for (;;) taken.push(openSync('/dev/null'))
    } catch ({ code }) {
      writeSync(1, JSON.stringify({ code }) + '\\n')
    }
  })`

/** How often a process's acceptor has gone to sleep, which a thread that spins never does. */
function acceptorSleeps(pid) {
  const statuses = readdirSync(`/proc/${pid}/task`).map((task) =>
    readFileSync(`/proc/${pid}/task/${task}/status`, 'utf8'),
  )
  const status = statuses.find((text) => text.includes('klamm-accept'))
  return Number(/^voluntary_ctxt_switches:\s+(\d+)/m.exec(status)[1])
}

onLinux(test)('with no descriptor left, a new client waits and the acceptor rests', async (t) => {
  const nodeArgs = ['--import', `data:text/javascript,${encodeURIComponent(HOARDER)}`]
  const { child, address, logged } = await startWith128Descriptors(t, [], nodeArgs)
  const producer = await connectTo(t, address)
  await createTopic(producer)
  await produce(producer, 't', batchOf(['before']))
  child.kill('SIGUSR2')
  await logged('EMFILE')

  const waiting = produce(await connectTo(t, address), 't', batchOf(['after']))
  t.regex((await logged('New connections have to wait')).cause, /open files/)
  const sleeps = acceptorSleeps(child.pid)
  await until(() => acceptorSleeps(child.pid) > sleeps + 5)
  t.like(await produce(producer, 't', batchOf(['meanwhile'])), { error: 'NONE', baseOffset: 1 })
  child.kill('SIGUSR2')
  t.like(await waiting, { error: 'NONE', baseOffset: 2 })
})

test('a peer that resets in the middle of a fetch cannot kill the process by SIGPIPE', async (t) => {
  // Node gives a signal its default action back when the last listener goes.
  const restore = 'const f = () => {}; process.on("SIGPIPE", f).off("SIGPIPE", f)'
  const nodeArgs = ['--import', `data:text/javascript,${restore}`]
  const klamm = spawnKlamm(t, ['--port', '0', '--data-dir', scratchFolder(t)], { nodeArgs })
  const [address] = (await klamm.ready()).bootstrapServers
  const producer = await connectTo(t, address)
  await createTopic(producer)
  for (let round = 0; round < 40; round++) await produce(producer, 't', large)

  for (let round = 0; round < 30; round++) {
    const { socket } = await connectTo(t, address).then((client) => {
      client.sendOnly(FetchApi, 12, fetchRequest('t', 0, { partitionMaxBytes: 50 * MIB }))
      return client
    })
    // Writing to a peer that has both closed and reset is what raises the signal.
    socket.end()
    await once(socket, 'data')
    socket.destroy()
  }
  t.is((await produce(producer, 't', batchOf(['alive']))).error, 'NONE')
  klamm.child.kill('SIGPIPE')
  t.is((await klamm.ended).signal, 'SIGPIPE', 'the signal was fatal all along')
})
