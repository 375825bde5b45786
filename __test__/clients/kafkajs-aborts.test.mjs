import test from 'ava'

import { startTestBroker } from '../support/broker.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { transactionalProducer } from '../support/transactions.mjs'
import { consume } from './kafkajs-client.mjs'

test('KafkaJS skips an aborted transaction that encloses another', async (t) => {
  const broker = await startTestBroker(t, {
    config: { 'group.initial.rebalance.delay.ms': 0, 'transaction.state.log.num.partitions': 1 },
    topics: { t: {} },
  })
  const client = await broker.connect()
  const outer = await transactionalProducer(client, 'outer')
  const inner = await transactionalProducer(client, 'inner')
  for (const producer of [outer, inner]) await producer.send('t', ['aborted'])
  for (const producer of [inner, outer]) {
    t.is(await producer.abort(), 'NONE')
    await producer.settled()
  }
  await produce(client, 't', batchOf(['end']))
  const read = await consume(broker.address, 't', (all) => String(all.at(-1)?.value) === 'end')
  t.deepEqual(
    read.map(({ value }) => String(value)),
    ['end'],
  )
})
