// The console's pages on a topic of 10,000 partitions: each draws a page of rows, never all.

import test from 'ava'

import { FindCoordinatorApi, OffsetCommitApi } from '#dist/protocol/generated/apis.js'

import { commit } from '../apis/groups/group-requests.mjs'
import { launchBrowser } from '../interop/console/browser.mjs'
import { openPage, startConsoleBroker } from '../interop/console/rig.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const PARTITIONS = 10_000
const LAST = PARTITIONS - 1

test('a topic and a group of 10,000 partitions are paged through', async (t) => {
  t.context.browser = await launchBrowser()
  t.teardown(() => t.context.browser.close())
  const topics = { t: { partitions: PARTITIONS } }
  const { broker, client } = await startConsoleBroker(t, { topics })
  t.like(await produce(client, 't', batchOf(['last']), { partition: LAST }), { error: 'NONE' })
  await client.send(FindCoordinatorApi, 3, { key: 'g' })
  await until(async () => (await commit(client, 0)) === 'NONE')
  const partitions = Array.from({ length: PARTITIONS }, (_, partitionIndex) => {
    return { partitionIndex, committedOffset: 0 }
  })
  await client.send(OffsetCommitApi, 9, { groupId: 'g', topics: [{ name: 't', partitions }] })

  const ui = await openPage(t, broker.httpAddress, '/topics')
  const timed = async (label, step) => {
    const startMs = performance.now()
    await step()
    t.log(`${label}: ${Math.round(performance.now() - startMs)} ms`)
  }
  await timed('Topics', () => ui.hasRows('Topics', [0, 2, 4], [['t', '10,000', '1']]))
  await timed('Records', async () => {
    await ui.follow('t')
    await ui.hasRows('Records', [1, 4], [[String(LAST), 'last']])
  })
  await timed('Tail', async () => {
    await ui.click('Live tail')
    await ui.sees('Waiting for new records')
    await produce(client, 't', batchOf(['new']), { partition: 5000 })
    await ui.hasRows('Records', [1, 4], [['5000', 'new']])
  })
  await timed('Partitions', async () => {
    await ui.follow('Partitions')
    await ui.field('Page').fill('200')
    await ui.page.keyboard.press('Enter')
    const lastPage = Array.from({ length: 50 }, (_, index) => [String(PARTITIONS - 50 + index)])
    await ui.hasRows('Partitions', [0], lastPage)
  })
  await timed('Group', async () => {
    await ui.visit('/groups/g')
    await ui.hasStat('Lag', '2')
    await ui.sees('1–50 of 10,000')
  })
  await timed('Reset', async () => {
    await ui.click('Reset offsets')
    await ui.field('Move to').selectOption('The end')
    await ui.click('Preview')
    await ui.click('Reset 10,000 partitions')
    await ui.hasStat('Lag', '0')
  })
  await ui.finish()
})
