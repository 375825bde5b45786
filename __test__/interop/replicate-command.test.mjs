import test from 'ava'

import { DescribeConfigsApi } from '#dist/protocol/generated/apis.js'
import { startKafkaCluster } from '#scripts/jvm/kafka.js'

import { metadataOf } from '../support/ask.mjs'
import { connect } from '../support/client.mjs'
import { NumberedTopic } from '../support/consuming.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { until } from '../support/until.mjs'

test('klamm cluster replicate raises a topic of Kafka, and lifts its throttle', async (t) => {
  const kafka = await startKafkaCluster({ brokers: 2 })
  t.teardown(() => kafka.close())
  const { address } = kafka.broker(1)
  await NumberedTopic.create(address, 'orders')
  for (const id of [1, 2])
    await until(async () => (await metadataOf(kafka.broker(id).address)).topics[0])

  const flags = [
    '--replication-factor',
    '2',
    '--throttle',
    '1000000',
    '--bootstrap-server',
    address,
  ]
  const { code, stdout, stderr } = await spawnKlamm(t, ['cluster', 'replicate', ...flags]).ended
  t.is(code, 0, stderr)
  t.regex(stdout, /^orders +3$/m)
  const { partitions } = (await metadataOf(address)).topics[0]
  t.deepEqual(
    partitions.map(({ isrNodes }) => isrNodes.length),
    [2, 2, 2],
  )

  const client = await connect(address)
  t.teardown(() => client.close())
  const resources = [
    {
      resourceType: 2,
      resourceName: 'orders',
      configurationKeys: ['leader.replication.throttled.replicas'],
    },
    {
      resourceType: 4,
      resourceName: '1',
      configurationKeys: ['leader.replication.throttled.rate'],
    },
  ]
  await until(async () => {
    const { results } = await client.send(DescribeConfigsApi, 4, { resources })
    return results.every(({ configs }) => configs.every(({ value }) => !/^1000000$|:/.test(value)))
  })
})
