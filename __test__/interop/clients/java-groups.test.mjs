// Kafka's Java consumer in groups, seen through its own callbacks and Kafka's ConsumerGroupCommand.

import { setTimeout as delay } from 'node:timers/promises'

import test from 'ava'

import { startBroker } from '#dist/index.js'

import { NumberedTopic, startKillableBroker } from '../../support/consuming.mjs'
import { BROKER_CONFIG, Jvm, tableIn } from './java-consumers.mjs'
import { JavaGroup } from './java-group.mjs'

const LOAD_INTERVAL_MS = 20

let broker
let address
let jvm

test.before(async () => {
  broker = await startBroker({ config: { ...BROKER_CONFIG, listeners: 'PLAINTEXT://127.0.0.1:0' } })
  ;[address] = broker.bootstrapServers
  jvm = await Jvm.start()
})

test.after.always(() => Promise.all([jvm?.kill(), broker?.stop()]))

async function newGroup(t, name, partitions) {
  const topic = await NumberedTopic.create(address, name, partitions)
  return { topic, group: new JavaGroup(t, jvm, address, topic) }
}

/**
 * One after the other. On the consumer protocol, a new Java consumer may report that it owns nothing
 * and then take up its first assignment all the same, when any broker has moved a part of it on.
 */
async function addPair(group, protocol) {
  group.add('a', protocol)
  await group.untilShares(3)
  group.add('b', protocol)
  await group.untilShares(2, 1)
}

function readEachOnce(t, group, topic) {
  t.deepEqual(group.values.toSorted(), topic.values.toSorted())
}

/** Keeps appending while `steps` run. */
async function underLoad(topic, steps) {
  const done = new AbortController()
  const load = async () => {
    for (; !done.signal.aborted; await delay(LOAD_INTERVAL_MS)) await topic.append()
  }
  await Promise.all([load(), steps().finally(() => done.abort())])
}

/** Adds records, and checks that the tool shows them read by the members that own them. */
async function checkDescription(t, group, topic) {
  await topic.append()
  await group.untilCommitted()
  const members = await group.describe('--members')
  t.deepEqual(
    members.map((row) => [row['CLIENT-ID'], Number(row['#PARTITIONS'])]).toSorted(),
    group.members.map(({ name, owned }) => [name, owned.length]).toSorted(),
  )
  t.is(new Set(members.map((row) => row['CONSUMER-ID'])).size, members.length)
  t.deepEqual(
    await group.describe(),
    topic.partitions.map((partition) => {
      const { name } = group.members.find(({ owned }) => owned.includes(partition))
      return {
        GROUP: group.id,
        TOPIC: topic.name,
        PARTITION: `${partition}`,
        'CURRENT-OFFSET': `${topic.endOffset}`,
        'LOG-END-OFFSET': `${topic.endOffset}`,
        LAG: '0',
        'CONSUMER-ID': members.find((row) => row['CLIENT-ID'] === name)['CONSUMER-ID'],
        HOST: '/127.0.0.1',
        'CLIENT-ID': name,
      }
    }),
  )
}

async function offsetsOf(group) {
  const columns = ['CURRENT-OFFSET', 'LOG-END-OFFSET', 'LAG', 'CONSUMER-ID']
  return (await group.describe()).map((row) => columns.map((name) => row[name]).join(' '))
}

const thrice = (row) => [row, row, row]

for (const protocol of ['classic', 'consumer']) {
  test.serial(`${protocol}: partitions follow members that join, leave and die`, async (t) => {
    const { topic, group } = await newGroup(t, `walk-${protocol}`)
    const doomedJvm = await Jvm.start()
    t.teardown(() => doomedJvm.kill())

    const first = group.add('first', protocol)
    await group.untilShares(3)
    await checkDescription(t, group, topic)

    const doomed = group.add('doomed', protocol, doomedJvm)
    group.add('third', protocol)
    await group.untilShares(1, 1, 1)
    await checkDescription(t, group, topic)

    // The range assignor leaves out the member whose name comes last.
    group.add('zero-share', protocol)
    await jvm.until(async () => {
      const [row] = await group.describe('--state')
      return row.STATE === 'Stable' && row['#MEMBERS'] === '4'
    })
    await group.untilShares(1, 1, 1, 0)
    await checkDescription(t, group, topic)

    await group.close(first)
    await group.untilShares(1, 1, 1)
    await checkDescription(t, group, topic)

    await group.kill(doomed)
    await group.untilShares(2, 1)
    await checkDescription(t, group, topic)
    readEachOnce(t, group, topic)

    await group.closeAll()
    await topic.append()
    t.deepEqual(await offsetsOf(group), thrice('50 60 10 -'))
  })

  test.serial(`${protocol}: a group is a queue, and each group gets every record`, async (t) => {
    const topic = await NumberedTopic.create(address, `news-${protocol}`)
    const groups = ['mail', 'archive'].map(
      (name) => new JavaGroup(t, jvm, address, topic, `${name}-${protocol}`),
    )
    for (const group of groups) await addPair(group, protocol)
    await topic.append()
    for (const group of groups) {
      await group.untilCommitted()
      readEachOnce(t, group, topic)
      t.deepEqual(group.members.map(({ values }) => values.length).toSorted(), [10, 20])
    }
  })

  test.serial(`${protocol}: the tool lists a group, resets it and deletes it`, async (t) => {
    const { topic, group } = await newGroup(t, `tool-${protocol}`)
    const listed = async () => {
      const rows = tableIn(await jvm.groupTool(address, '--list', '--state', '--type'))
      return rows
        .filter(({ GROUP }) => GROUP === group.id)
        .map((row) => `${row.TYPE} ${row.STATE}`.toLowerCase())
    }
    const reset = (...how) => group.tool('--reset-offsets', '--topic', topic.name, ...how)
    const deleteOffset = () => group.tool('--delete-offsets', '--topic', `${topic.name}:0`)

    group.add('reader', protocol)
    await topic.append()
    await group.untilCommitted()
    t.true((await jvm.groupTool(address, '--list')).split('\n').includes(group.id))
    t.deepEqual(await listed(), [`${protocol} stable`])
    t.regex(await reset('--to-earliest', '--execute'), /can only be reset if the group .* inactive/)
    t.regex(await deleteOffset(), /actively subscribed/)
    t.regex(await group.tool('--delete'), /GroupNotEmptyException/)
    await group.closeAll()
    t.deepEqual(await listed(), [`${protocol} empty`])

    await reset('--to-earliest', '--dry-run')
    t.deepEqual(await offsetsOf(group), thrice('10 10 0 -'))
    await reset('--to-earliest', '--execute')
    t.deepEqual(await offsetsOf(group), thrice('0 10 10 -'))
    await reset('--shift-by', '9', '--execute')
    const again = group.add('again', protocol)
    await group.untilCommitted()
    await group.closeAll()
    t.deepEqual(again.values.toSorted(), ['0:9', '1:9', '2:9'])

    t.regex(await deleteOffset(), /Successful/)
    t.deepEqual(
      (await group.describe()).map(({ PARTITION }) => PARTITION),
      ['1', '2'],
    )
    t.regex(await group.tool('--delete'), /was successful/)
    t.deepEqual(await listed(), [])
  })

  test.serial(`${protocol}: members and commits outlive the broker's kill -9`, async (t) => {
    const killable = await startKillableBroker(t, BROKER_CONFIG)
    const topic = await NumberedTopic.create(killable.address, 'events')
    const group = new JavaGroup(t, jvm, killable.address, topic)
    await addPair(group, protocol)
    await checkDescription(t, group, topic)
    const before = await group.describe()
    await killable.killAndRestart()
    t.deepEqual(await group.describe(), before)
    await checkDescription(t, group, topic)
    await group.closeAll()

    await killable.killAndRestart()
    group.add('successor', protocol)
    await checkDescription(t, group, topic)
    await group.closeAll()
    readEachOnce(t, group, topic)
  })
}

for (const protocol of ['cooperative', 'consumer']) {
  test.serial(`${protocol}: under load, only the partitions that move are given up`, async (t) => {
    const { topic, group } = await newGroup(t, `load-${protocol}`, 6)
    await underLoad(topic, async () => {
      const a = group.add('a', protocol)
      await group.untilShares(6)
      const b = group.add('b', protocol)
      await group.untilShares(3, 3)
      const c = group.add('c', protocol)
      await group.untilShares(2, 2, 2)
      await jvm.until(() => c.values.length > 0)
      await group.close(c)
      await group.untilShares(3, 3)
      t.deepEqual([a.givenUp.length, b.givenUp.length], [4, 1])
    })
    await group.untilCommitted()
    readEachOnce(t, group, topic)
  })
}

for (const classic of ['classic', 'cooperative']) {
  test.serial(`under load, a group rolls from ${classic} to consumer and back`, async (t) => {
    const { topic, group } = await newGroup(t, `rolling-${classic}`, 6)
    const type = async () =>
      tableIn(await jvm.groupTool(address, '--list', '--type')).find(
        ({ GROUP }) => GROUP === group.id,
      ).TYPE
    await underLoad(topic, async () => {
      for (const name of ['a', 'b']) group.add(name, classic)
      await group.untilShares(3, 3)
      const types = [await type()]
      for (const protocol of ['consumer', 'consumer', classic, classic]) {
        const [oldest] = group.members
        await group.close(oldest)
        const successor = group.add(oldest.name, protocol)
        await group.untilShares(3, 3)
        await jvm.until(() => successor.values.length > 0)
        types.push(await type())
      }
      t.deepEqual(types, ['Classic', 'Consumer', 'Consumer', 'Consumer', 'Classic'])
    })
    await group.untilCommitted()
    // A change of protocol may refuse a commit, so a record may come twice.
    t.deepEqual([...new Set(group.values)].toSorted(), topic.values.toSorted())
  })
}
