import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'

import { toolAt } from '../interop/tools/tool.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { holdVerdicts } from '../support/held-verdicts.mjs'
import { batchOf, fetch, produce } from '../support/requests.mjs'
import { READ_COMMITTED, transactionalProducer } from '../support/transactions.mjs'

const HOUR_MS = 3_600_000

test("Kafka's tool finds a hanging transaction and aborts it", async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  const client = await broker.connect()
  const producer = await transactionalProducer(client, 'app')
  await produce(client, 't', batchOf(['before']))
  // A forged verdict opens a transaction of which the coordinator knows nothing.
  const verdicts = holdVerdicts(broker)
  const records = [{ value: 'hanging', timestamp: Date.now() - HOUR_MS }]
  const written = producer.produce('t', ['hanging'], { batch: { records } })
  const verdict = await verdicts.next()
  verdict.replace(ErrorCode.NONE)
  t.is((await written).baseOffset, 1)
  t.is((await fetch(client, 't', 0)).lastStableOffset, 1)

  const tool = toolAt(t, 'org.apache.kafka.tools.TransactionsCommand', broker.address)
  const found = await tool.run('find-hanging --broker-id 1')
  t.regex(found, new RegExp(`^t\\s+0\\s+${producer.producerId}\\s+0\\s+-1\\s+1\\s`, 'm'))
  await tool.run('abort --topic t --partition 0 --start-offset 1')
  t.like(await fetch(client, 't', 0, READ_COMMITTED), {
    lastStableOffset: 3,
    abortedTransactions: [{ producerId: producer.producerId, firstOffset: 1 }],
  })
})
