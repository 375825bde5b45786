import test from 'ava'

import { metadataOf } from '../../support/ask.mjs'
import { startWithTool } from './tool.mjs'

test('TopicCommand creates, grows, describes, deletes and lists topics', async (t) => {
  const tool = 'org.apache.kafka.tools.TopicCommand'
  const { address, run, fail } = await startWithTool(t, tool, { other: {} })
  const created = await run('--create --topic orders --partitions 2 --config retention.ms=60000')
  t.regex(created, /^Created topic orders\./m)
  await run('--alter --topic orders --partitions 3')
  t.regex(
    await fail('--alter --topic orders --partitions 1'),
    /has 3 partitions, and can only grow/,
  )

  // Two partitions a page make the tool follow the cursor.
  const described = await run('--describe --topic orders --partition-size-limit-per-response 2')
  const [head, ...rows] = described.trim().split('\n')
  const { topicId } = (await metadataOf(address)).topics.find(({ name }) => name === 'orders')
  t.is(
    head,
    `Topic: orders\tTopicId: ${topicId}\tPartitionCount: 3\tReplicationFactor: 1\tConfigs: retention.ms=60000`,
  )
  t.deepEqual(
    rows.map((row) => /Partition: (\d+)\tLeader: 1\tReplicas: 1\tIsr: 1\t/.exec(row)?.[1]),
    ['0', '1', '2'],
  )

  await run('--delete --topic orders')
  t.is(await run('--list'), 'other\n')
})
