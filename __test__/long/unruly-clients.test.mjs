import { execFileSync } from 'node:child_process'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import * as apis from '#dist/protocol/generated/apis.js'
import { creation, topic } from '../controller/fixtures.mjs'
import { connect, encodeFrame } from '../support/client.mjs'
import { times } from '../support/counting.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { batchOf, fetch, fetchRequest, MIB, produce, recordsOf } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'
import { bareSocket, dribble, neverRead, sizePrefix } from '../support/unruly-clients.mjs'

const SETTINGS = {
  'queued.max.request.bytes': 32 * MIB,
  'socket.request.max.bytes': 16 * MIB,
  'klamm.unsent.max.response.bytes': 16 * MIB,
  'klamm.offsets.max.bytes': 16 * MIB,
  'offsets.topic.num.partitions': 2,
}
/** No target: each crowd offers twice this or more, so a broker that kept it all would fail. */
const GROWTH_MAX_BYTES = 350 * MIB

async function start(t) {
  const overrides = Object.entries(SETTINGS).flatMap((pair) => ['--override', pair.join('=')])
  const klamm = spawnKlamm(t, ['--port', '0', '--data-dir', scratchFolder(t), ...overrides])
  const [address] = (await klamm.ready()).bootstrapServers
  const open = async () => {
    const client = await connect(address)
    t.teardown(() => client.close())
    return client
  }
  const good = await open()
  await good.send(
    apis.CreateTopicsApi,
    7,
    creation(topic('good'), topic('empty'), topic('wide', { numPartitions: 200 })),
  )
  const residentBytes = () =>
    1024 * Number(execFileSync('ps', ['-o', 'rss=', '-p', klamm.child.pid]))

  /** Writes large records and reads them back, until `crowd` is through. */
  async function serveDuring(crowd) {
    const before = residentBytes()
    let [peak, rounds, isThrough] = [before, 0, false]
    const goesOn = () => !isThrough || rounds < 5
    const watch = async () => {
      for (; goesOn(); await setTimeout(100)) peak = Math.max(peak, residentBytes())
    }
    const work = async () => {
      for (; goesOn(); rounds++, await setTimeout(50)) {
        const value = Buffer.alloc(300_000, rounds)
        const { baseOffset } = await produce(good, 'good', batchOf([value]))
        t.true(value.equals(recordsOf(await fetch(good, 'good', baseOffset))[0].value))
      }
    }
    await Promise.all([watch(), work(), crowd().finally(() => (isThrough = true))])
    t.log(`${rounds} rounds served; ${before >> 20} MiB resident, ${peak >> 20} MiB at most`)
    t.true(peak - before < GROWTH_MAX_BYTES)
  }
  return { klamm, address, open, serveDuring }
}

test.serial('idle clients, and those that only announce a request, take little', async (t) => {
  const { address, serveDuring } = await start(t)
  await serveDuring(async () => {
    await times(300, () => bareSocket(t, address))
    await times(300, () => dribble(t, address, 16 * MIB, Buffer.alloc(100)))
  })
})

test.serial('clients that stall in large requests take turns at losing their bytes', async (t) => {
  const { klamm, address, serveDuring } = await start(t)
  const most = Buffer.alloc(15 * MIB)
  await serveDuring(async () => {
    const crowd = await times(48, () => dribble(t, address, 16 * MIB, most))
    let closed = 0
    for (const client of crowd) void client.closed.then(() => closed++)
    await until(() => closed >= 3)
  })
  await klamm.line(/queued\.max\.request\.bytes/)
})

test.serial('clients that ask for large answers and read none are closed', async (t) => {
  const { klamm, address, open, serveDuring } = await start(t)
  const resource = { resourceType: 4, resourceName: '1', configurationKeys: null }
  const request = {
    resources: Array.from({ length: 200 }, () => resource),
    includeDocumentation: true,
  }
  const frame = encodeFrame(apis.DescribeConfigsApi, 4, request)
  const reader = await open()
  await reader.send(apis.DescribeConfigsApi, 4, request)
  const count = Math.ceil((2 * GROWTH_MAX_BYTES) / reader.socket.bytesRead)
  await serveDuring(async () => {
    for (let asked = 0; asked < count; asked++) {
      await neverRead(t, address, frame)
      await reader.send(apis.ApiVersionsApi, 2)
    }
  })
  await klamm.line(/klamm\.unsent\.max\.response\.bytes/)
})

test.serial('a parked fetch keeps nothing that it does not need', async (t) => {
  const { address, open, serveDuring } = await start(t)
  const forgotten = (_, at) => ({ topic: String(at).padEnd(8000, 'x'), partitions: [0] })
  const frame = encodeFrame(apis.FetchApi, 12, {
    ...fetchRequest('empty', 0, { maxWaitMs: 2 ** 30 }),
    forgottenTopicsData: Array.from({ length: 1000 }, forgotten),
  })
  const witness = await open()
  await serveDuring(async () => {
    for (let sent = 0; sent < 2 * GROWTH_MAX_BYTES; sent += frame.length) {
      const { socket } = await bareSocket(t, address)
      await new Promise((resolve) => socket.write(frame, resolve))
      await witness.send(apis.ApiVersionsApi, 2)
    }
  })
})

test.serial('a flood of commits to new groups ends at the limit', async (t) => {
  const { klamm, open, serveDuring } = await start(t)
  const committedMetadata = 'm'.repeat(4000)
  const partitions = await times(200, (partitionIndex) => ({ partitionIndex, committedMetadata }))
  const commit = async (client, groupId) => {
    const request = {
      groupId,
      generationIdOrMemberEpoch: -1,
      topics: [{ name: 'wide', partitions }],
    }
    return (await client.send(apis.OffsetCommitApi, 8, request)).topics[0].partitions[0].errorCode
  }
  const member = await open()
  await member.send(apis.FindCoordinatorApi, 3, { key: 'at work', keyType: 0 })
  await until(async () => (await commit(member, 'at work')) === 0)
  await serveDuring(() =>
    times(8, async (flooder) => {
      const client = await open()
      for (let at = 0; at < 130; at++) await commit(client, `${flooder} ${at}`)
    }),
  )
  await klamm.line(/klamm\.offsets\.max\.bytes/)
  t.is(await commit(member, 'at work'), 0)
})

test.serial('a flood of bad connections fills neither the memory nor the log', async (t) => {
  const { klamm, address, serveDuring } = await start(t)
  await serveDuring(() =>
    times(10, async () => {
      for (let at = 0; at < 500; at++) {
        const { socket, closed } = await bareSocket(t, address)
        socket.resume().write(sizePrefix(2 ** 30))
        await closed
      }
    }),
  )
  klamm.child.kill()
  const { stdout } = await klamm.ended
  t.true(stdout.split('\n').length < 500)
})
