import test from 'ava'

import { produceOne } from '../../support/ask.mjs'
import { startWithTool } from './tool.mjs'

test('GetOffsetShell prints the latest and the earliest offsets', async (t) => {
  const tool = 'org.apache.kafka.tools.GetOffsetShell'
  const { address, run } = await startWithTool(t, tool, { orders: { partitions: 2 }, other: {} })
  for (const value of ['a', 'b', 'c']) await produceOne(address, 'orders', value)
  t.is(await run('--time latest'), 'orders:0:3\norders:1:0\nother:0:0\n')
  t.is(await run('--topic-partitions orders:0 --time earliest'), 'orders:0:0\n')
})
