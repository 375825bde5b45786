import { join } from 'node:path'

import test from 'ava'

import { ROOT, spawnNode } from '../support/node-process.mjs'

/** What each consumer says that it got. The example must end by itself. */
async function run(t, example) {
  const { code, stdout, stderr } = await spawnNode(t, [join(ROOT, 'examples', example)]).ended
  t.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  const got = {}
  for (const line of stdout.trimEnd().split('\n')) {
    const [consumer, value] = line.split(' got ')
    got[consumer] = [...(got[consumer] ?? []), value]
  }
  return got
}

test('in the queue, each job goes to one of two workers', async (t) => {
  const { 'worker-1': first, 'worker-2': second } = await run(t, 'queue.mjs')
  t.deepEqual([first.length, second.length], [3, 3])
  t.deepEqual(
    [...first, ...second].toSorted(),
    [1, 2, 3, 4, 5, 6].map((job) => `job ${job}`),
  )
})

test('in publish and subscribe, each group gets every order', async (t) => {
  const orders = ['order 1', 'order 2', 'order 3']
  t.deepEqual(await run(t, 'publish-subscribe.mjs'), { billing: orders, shipping: orders })
})
