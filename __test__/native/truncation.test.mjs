import test from 'ava'

import { startTestBroker } from '../support/broker.mjs'
import { ConnectionClosedError } from '../support/client.mjs'
import { batchOf, fetch, MIB, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const BATCHES = 40

test('a truncation closes a stalled reader, even once its range is filled again', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  const client = await broker.connect()
  const fill = async (letter) => {
    const batch = batchOf([Buffer.alloc(900_000, letter)])
    for (let offset = 0; offset < BATCHES; offset++) {
      t.like(await produce(client, 't', batch, { acks: 1 }), { error: 'NONE', baseOffset: offset })
    }
  }
  await fill('a')
  const reader = await broker.connect()
  reader.socket.pause()
  const fetched = fetch(reader, 't', 0, { partitionMaxBytes: BATCHES * MIB })
  await until(() => broker.server.metrics().LocalTimeMs.Fetch?.count === 1)

  const { log, leaderEpoch } = broker.server.parts.replicas.leader('t', 0, -1)
  t.like(await log.becomeFollower(leaderEpoch), { logEndOffset: BATCHES, lastEpoch: leaderEpoch })
  t.like(await log.truncate(leaderEpoch, 0), { logEndOffset: 0, highWatermark: 0, lastEpoch: -1 })
  await log.becomeLeader(leaderEpoch)
  await fill('b')
  reader.socket.resume()
  await t.throwsAsync(fetched, { instanceOf: ConnectionClosedError })
})
