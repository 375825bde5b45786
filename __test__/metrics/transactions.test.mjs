import test from 'ava'
import { startGroupBroker } from '../apis/groups/group-requests.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { transactionalProducer, untilStable } from '../support/transactions.mjs'
import { HTTP, scrape } from './scrape.mjs'

const OLDEST = 'klamm_oldest_open_transaction_seconds'
const LATE = 'kafka_server_replicamanager_partitionswithlatetransactionscount'
const LAG = 'kafka_cluster_partition_laststableoffsetlag{topic="t",partition="0"}'
const MINUTE_MS = 60_000

test('an open transaction shows with its age, and is late well past the longest timeout', async (t) => {
  const config = { ...HTTP, 'transaction.state.log.num.partitions': 1 }
  const broker = await startGroupBroker(t, { config })
  const read = () => scrape(broker.server.httpAddress)
  const calm = { [OLDEST]: 0, [LATE]: 0, [LAG]: 0 }
  const client = await broker.connect()
  await produce(client, 't', batchOf(['plain']))
  t.like(await read(), calm)

  const producer = await transactionalProducer(client, 'writer', { timeoutMs: 15 * MINUTE_MS })
  await producer.send('t', ['a', 'b'])
  broker.server.advanceTimers(MINUTE_MS)
  const open = await read()
  t.like(open, { [LATE]: 0, [LAG]: 2 })
  t.true(open[OLDEST] >= 60 && open[OLDEST] < 300)

  // The coordinator keeps the timeout that it granted.
  await broker.stop()
  await broker.start({ 'transaction.max.timeout.ms': MINUTE_MS })
  broker.server.advanceTimers(5 * MINUTE_MS)
  t.like(await read(), { [LATE]: 0, [LAG]: 2 })
  broker.server.advanceTimers(2 * MINUTE_MS)
  t.like(await read(), { [LATE]: 1, [LAG]: 2 })

  producer.client = await broker.connect()
  t.is(await producer.abort(), 'NONE')
  await untilStable(producer.client, 't')
  t.like(await read(), calm)
})
