// Drives each page of the console in Chromium, against a real broker.

import { readFile } from 'node:fs/promises'

import test from 'ava'

import { FindCoordinatorApi } from '#dist/protocol/generated/apis.js'

import { commit, committed, joinConsumerGroup } from '../../apis/groups/group-requests.mjs'
import { allow, createAcls, STANDARD_AUTHORIZER } from '../../support/acls.mjs'
import { buildBatch } from '../../support/batches.mjs'
import { connect } from '../../support/client.mjs'
import { startEmbeddedCluster } from '../../support/embedded-cluster.mjs'
import { batchOf, fetch, produce, recordsOf } from '../../support/requests.mjs'
import { PLAIN_MODULE } from '../../support/sasl.mjs'
import { until } from '../../support/until.mjs'
import { launchBrowser } from './browser.mjs'
import { openPage, startConsoleBroker, WITH_CONSOLE } from './rig.mjs'

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>'
const [PARTITION, OFFSET, KEY, VALUE] = [1, 2, 3, 4]

const numbered = (first, count) => Array.from({ length: count }, (_, index) => `v${first + index}`)
const asRows = (values) => values.map((value) => [value])

test.before(async (t) => {
  t.context.browser = await launchBrowser()
})

test.after.always((t) => t.context.browser?.close())

async function write(client, topic, records, partition = 0) {
  const { error } = await produce(client, topic, buildBatch({ records }), { partition })
  if (error !== 'NONE') throw new Error(error)
}

async function commitAs(client, groupId, offset, partitionIndex = 0) {
  await client.send(FindCoordinatorApi, 3, { key: groupId })
  await until(async () => (await commit(client, offset, { groupId, partitionIndex })) === 'NONE')
}

test.serial('the overview follows a cluster through the loss of brokers', async (t) => {
  const topics = { copied: { partitions: 2, replicationFactor: 2 } }
  const cluster = await startEmbeddedCluster(t, { brokers: 2, topics, config: WITH_CONSOLE })
  const ui = await openPage(t, cluster.broker(1).httpAddress, '/')
  await ui.hasStat('Brokers up', '2 of 2')
  await ui.hasStat('Partitions', '2')
  await ui.page.getByRole('table').getByText('Controller').waitFor()

  await cluster.broker(2).stop()
  await ui.hasStat('Under-replicated', '2')
  await ui.hasRows(
    'Partitions in trouble',
    [1, 2, 3, 5],
    [
      ['0', 'Under-replicated', '1', '1'],
      ['1', 'Under-replicated', '1', '1'],
    ],
  )
  await ui.follow('Broker 1')
  await ui.hasStat('Leaders', '2')
  await ui.follow('Settings')
  await ui.field('Filter settings').fill('node.id')
  await ui.hasRows('Settings', [0, 1], [['node.id', '1']])

  await cluster.broker(1).kill()
  await ui.sees('The broker does not answer')
  await Promise.all([1, 2].map((id) => cluster.broker(id).restart()))
  await ui.page.getByText('The broker does not answer').first().waitFor({ state: 'detached' })
  await ui.finish()
})

test.serial('the charts show traffic, and a topic is created, changed and deleted', async (t) => {
  const { broker, client } = await startConsoleBroker(t)
  const ui = await openPage(t, broker.httpAddress, '/topics')
  await ui.sees('No topics')
  await ui.click('Create topic')
  await ui.page.keyboard.type(MARKUP)
  await ui.page.keyboard.press('Enter')
  await ui.dialog.getByRole('alert').waitFor()
  await ui.field('Name').fill('orders')
  await ui.field('Partitions').fill('2')
  await ui.click('Add setting')
  await ui.field('The name of setting 1').fill('retention.ms')
  await ui.field('The value of setting 1').fill('7200000')
  await ui.click('Create')
  await ui.sees('No records here')
  await ui.follow('Partitions')
  await ui.hasRows(
    'Partitions',
    [0, 1, 2, 4],
    [
      ['0', 'In sync', '1', '1'],
      ['1', 'In sync', '1', '1'],
    ],
  )

  await ui.follow('Settings')
  await ui.field('Filter settings').fill('retention.ms')
  await ui.field('Show defaults').uncheck()
  await ui.hasRows('Settings', [0, 1], [['retention.ms', '7200000 2 h']])
  await ui.click('Edit retention.ms')
  await ui.field('retention.ms').fill('60000')
  await ui.click('Save')
  await ui.hasRows('Settings', [0, 1], [['retention.ms', '60000 1 min']])

  await ui.follow('Overview')
  const bytesIn = ui.page.getByRole('region', { name: 'Throughput' }).locator('dd').first()
  await until(async () => {
    await write(client, 'orders', [{ value: 'x'.repeat(10_000) }])
    return /^[1-9].* [kM]B\/s$/.test(await bytesIn.textContent())
  }, 100)
  t.is(await ui.page.locator('.chart canvas').count(), 4)

  await ui.follow('Topics')
  await ui.click('Delete orders')
  t.true(await ui.dialog.getByRole('button', { name: 'Delete' }).isDisabled())
  await ui.page.keyboard.press('Escape')
  // The focus is back on the button that opened the dialog.
  await ui.dialog.waitFor({ state: 'detached' })
  await ui.page.keyboard.press('Enter')
  await ui.field('Type its name to confirm').fill('orders')
  await ui.click('Delete')
  await ui.sees('No topics')
  await ui.visit('/topics/orders')
  await ui.sees('Not found')
  await ui.finish()
})

test.serial('records are shown as text, with all that would hide or be rounded', async (t) => {
  const { broker, client } = await startConsoleBroker(t, { topics: { t: {} } })
  const json = `{"id":12345678901234567891,"2":[],"1":${JSON.stringify(MARKUP)}}`
  const large = `${'x'.repeat(1_000_000)}the end`
  await write(client, 't', [
    { key: MARKUP, value: MARKUP, headers: [{ key: MARKUP, value: MARKUP }] },
    { key: Buffer.of(0, 0xff, 0x41), value: json },
    { key: '', value: 'a\u202eb\u200bc\x1bd\ne' },
    { key: 'gone', value: null },
    { key: 'large', value: large },
  ])
  const ui = await openPage(t, broker.httpAddress, '/topics/t/records?from=oldest')
  await ui.hasRows(
    'Records',
    [KEY, VALUE],
    [
      [MARKUP, MARKUP],
      ['hex00 ff 41', `{"id": 12345678901234567891, "2": [], "1": "${MARKUP}"}`],
      ['empty', 'a‹U+202E›b‹U+200B›c␛d↵e'],
      ['gone', 'null'],
      ['large', `${'x'.repeat(192)}…`],
    ],
  )
  const shown = (part) => ui.page.getByRole('region', { name: part, exact: true }).locator('pre')

  await ui.click('Open offset 0 of partition 0')
  await ui.hasRows('Headers', [0, 1], [[MARKUP, MARKUP]])
  t.is(await shown('Value').textContent(), MARKUP)
  await ui.finish()
  await ui.click('Close')

  await ui.click('Open offset 1 of partition 0')
  t.regex(await shown('Key').textContent(), /^00000000 {2}00 ff 41 +\.\.A$/)
  t.is(
    await shown('Value').textContent(),
    `{\n  "id": 12345678901234567891,\n  "2": [],\n  "1": "${MARKUP}"\n}`,
  )
  await ui.click('Text')
  t.is(await shown('Value').textContent(), json)
  await ui.click('Close')

  await ui.click('Open offset 4 of partition 0')
  await ui.field('Page').fill('32')
  await ui.page.keyboard.press('Enter')
  await ui.sees('xthe end')
  const [download] = await Promise.all([
    ui.page.waitForEvent('download'),
    ui.click('Download Value'),
  ])
  t.true((await readFile(await download.path(), 'utf8')) === large)
  await ui.click('Close')

  await ui.click('Hex')
  await ui.sees('67 6f 6e 65')
  await ui.finish()
})

test.serial('records are browsed, searched, tailed and produced', async (t) => {
  const { broker, client } = await startConsoleBroker(t, { topics: { t: { partitions: 2 } } })
  const startMs = Math.floor(Date.now() / 60_000) * 60_000 - 3_600_000
  const timed = (value, index) => ({ value, timestamp: startMs + index * 1000 })
  await write(client, 't', numbered(0, 70).map(timed))
  await write(client, 't', [{ key: 'needle', value: 'other', timestamp: startMs - 1 }], 1)
  const ui = await openPage(t, broker.httpAddress, '/topics/t')
  const hasValues = (values) => ui.hasRows('Records', [VALUE], asRows(values))
  const enter = async (label, text) => {
    await ui.field(label).fill(text)
    await ui.page.keyboard.press('Enter')
  }
  await hasValues(numbered(20, 50).toReversed())
  await ui.click('Next page')
  await hasValues([...numbered(0, 20).toReversed(), 'other'])
  await ui.field('Partition').selectOption('1')
  await hasValues(['other'])
  await ui.page.goBack()
  await hasValues(numbered(20, 50).toReversed())
  await ui.field('Start from').selectOption('Offset')
  await enter('Offset', '67')
  await hasValues(numbered(67, 3))
  await ui.field('Start from').selectOption('Time')
  await enter('Time', new Date(startMs + 65_000).toISOString().slice(0, 19))
  await hasValues(numbered(65, 5))
  await ui.field('Start from').selectOption('Oldest')
  await enter('Search', 'NEEDLE')
  await hasValues(['other'])
  await ui.field('Look in').selectOption('Values')
  await ui.sees('No record matches')

  await enter('Search', '')
  await ui.click('Live tail')
  await ui.sees('Waiting for new records')
  await ui.click('Produce record')
  await ui.field('Value').fill(MARKUP)
  await ui.field('Key').fill('00 f')
  await ui.page.getByRole('group', { name: 'Key encoding' }).getByText('Hex').click()
  await ui.click('Produce')
  await ui.sees('The key is not pairs of hex digits.')
  await ui.field('Key').fill('00 ff')
  await ui.dialog.getByLabel('Partition').fill('1')
  await ui.click('Add header')
  await ui.field('The name of header 1').fill('größe')
  await ui.click('Produce')
  await ui.hasRows('Records', [PARTITION, OFFSET, VALUE], [['1', '1', MARKUP]])
  t.like(recordsOf(await fetch(client, 't', 1, { partition: 1 })), [
    { key: Buffer.of(0, 0xff), value: Buffer.from(MARKUP), headers: [{ key: 'größe' }] },
  ])

  await ui.click('Pause')
  await ui.sees('Paused')
  await produce(client, 't', batchOf(numbered(70, 250)))
  await ui.click('Resume')
  await hasValues(numbered(120, 200).toReversed())
  await ui.sees('251 new records')
  await produce(client, 't', batchOf(numbered(320, 5000)))
  await hasValues(numbered(5120, 200).toReversed())
  await ui.sees('about 4,800 skipped')
  await ui.finish()
})

test.serial('a group shows its lag and what holds it up, and its offsets are reset', async (t) => {
  const { broker, client } = await startConsoleBroker(t, { topics: { t: {} } })
  const ui = await openPage(t, broker.httpAddress, '/groups', {
    viewport: { width: 375, height: 700 },
  })
  await ui.sees('No groups')
  const groupId = `../a/b?c#d%20 ${MARKUP}`
  await produce(client, 't', batchOf(numbered(0, 10)))
  await commitAs(client, groupId, 4)
  await ui.hasRows('Groups', [0, 1, 2], [[groupId, 'Empty', '6']])
  await ui.follow(groupId)
  await ui.page.reload()
  await ui.sees('No members')
  t.is(await ui.page.locator('h1').textContent(), groupId)
  await ui.hasRows('Offsets', [0, 2, 3, 4], [['t', '6', '4', '10']])

  await ui.click('Reset offsets')
  await ui.click('Preview')
  await ui.hasRows('Preview', [2, 3, 4], [['4', '0', 'Reads 4 again']])
  await ui.field('Move to').selectOption('A shift')
  await ui.field('Shift by').fill('3')
  await ui.click('Preview')
  await ui.hasRows('Preview', [2, 3, 4], [['4', '7', 'Skips 3']])
  t.is(await committed(client, groupId), 4)
  await ui.click('Reset 1 partition')
  await ui.hasStat('Lag', '3')
  t.is(await committed(client, groupId), 7)
  await ui.click('Delete group')
  await ui.click('Delete')
  await ui.sees('No groups')

  const consumer = await connect(broker.bootstrapServers[0], { clientId: MARKUP })
  t.teardown(() => consumer.close())
  await joinConsumerGroup(consumer, 'busy', { memberId: `1${MARKUP}` })
  await joinConsumerGroup(consumer, 'busy', { memberId: `2${MARKUP}` })
  await ui.visit('/groups/busy')
  await ui.hasRows(
    'Members',
    [0, 1],
    [
      [`${MARKUP}Awaited1${MARKUP}`, 't 0'],
      [`${MARKUP}2${MARKUP}`, 'none'],
    ],
  )
  await ui.sees('A rebalance is waiting')
  t.is(await ui.page.evaluate('document.documentElement.scrollWidth'), 375)
  await ui.finish()
})

test.serial('with SASL it asks for a login, and read-only mode offers no write', async (t) => {
  const { broker, client } = await startConsoleBroker(t, {
    topics: { mine: {}, theirs: {} },
    config: {
      listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
      'klamm.console': 'read-only',
      'klamm.console.listener.name': 'SASL_PLAINTEXT',
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl_plaintext.plain.sasl.jaas.config': `${PLAIN_MODULE} required user_alice="secret";`,
      'authorizer.class.name': STANDARD_AUTHORIZER,
      'super.users': 'User:ANONYMOUS',
    },
  })
  await createAcls(client, [allow('alice', 'ALL', 'TOPIC', 'mine')])
  const ui = await openPage(t, broker.httpAddress, '/topics')
  await ui.field('User name').fill('alice')
  await ui.field('Password').fill('wrong')
  await ui.click('Sign in')
  await ui.page.getByRole('alert').waitFor()
  await ui.field('Password').fill('secret')
  await ui.click('Sign in')
  await ui.hasRows('Topics', [0], [['mine']])
  const buttons = () =>
    ui.page.locator('main').getByRole('button', { name: /Create|Delete|Produce|Edit/ })
  t.is(await buttons().count(), 0)
  await ui.visit('/topics/mine/settings')
  await ui.sees('cleanup.policy')
  t.is(await buttons().count(), 0)
  await ui.visit('/topics/theirs')
  await ui.sees('Not allowed')
  await ui.follow('Overview')
  await ui.sees('No charts')

  await ui.click('Sign out')
  await ui.field('Password').waitFor()
  await ui.page.reload()
  await ui.field('Password').waitFor()
  await ui.finish()
})
