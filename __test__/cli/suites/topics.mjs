import { rigAt, rowsOf } from './admin-rig.mjs'

export function topicsSuite(test, addressOf) {
  test.serial('a topic is created with its settings, listed, grown and deleted', async (t) => {
    const { cli, admin, overridesOf } = await rigAt(t, addressOf())
    const create = 'topics create life --partitions 3 -c cleanup.policy=compact,delete'
    t.is(await cli.ok(create), 'Created the topic "life" with 3 partitions of 1 replica.\n')
    t.deepEqual(await overridesOf('life'), { 'cleanup.policy': 'compact,delete' })
    await cli.fails(create, 1, /"life" exists already, with 3 partitions/)
    const kept = await cli.json('topics create life -p 9 --if-not-exists')
    t.like(kept, { name: 'life', partitionCount: 3, replicationFactor: 1, isCreated: false })

    t.like(await cli.json('topics add-partitions life --partitions 5'), {
      partitionCount: 5,
      added: 2,
    })
    t.is((await admin.fetchTopicMetadata({ topics: ['life'] })).topics[0].partitions.length, 5)
    await cli.fails('topics add-partitions life -p 2', 1, /has 5 partitions.*total: 7 would add 2/)
    t.regex(await cli.ok('topics list'), /^TOPIC +PARTITIONS +REPLICAS\n(.*\n)*life +5 +1\n/)

    t.deepEqual(await cli.json('topics delete life absent --if-exists --yes'), {
      deleted: ['life'],
    })
    t.false((await admin.listTopics()).includes('life'))
  })

  test.serial(
    "a topic's description has its own settings and where each partition starts and ends",
    async (t) => {
      const { cli, admin, fill, trim } = await rigAt(t, addressOf())
      await fill('shown', [5, 0], { configEntries: [{ name: 'segment.ms', value: '999999999' }] })
      await trim('shown', 2)
      const [{ nodeId }] = (await admin.describeCluster()).brokers
      const placed = {
        topic: 'shown',
        leader: nodeId,
        leaderEpoch: 0,
        replicas: [nodeId],
        isr: [nodeId],
        offlineReplicas: [],
      }
      const { id, ...described } = await cli.json('topics describe shown')
      t.regex(id, /^[\w-]{22}$/)
      t.deepEqual(described, {
        name: 'shown',
        isInternal: false,
        partitionCount: 2,
        replicationFactor: 1,
        configs: { 'segment.ms': '999999999' },
        partitions: [
          { partition: 0, ...placed, startOffset: 2, endOffset: 5 },
          { partition: 1, ...placed, startOffset: 0, endOffset: 0 },
        ],
      })
      const broker = String(nodeId)
      t.deepEqual(rowsOf(await cli.ok('topics describe shown')).slice(5, 10), [
        ['SETTING', 'VALUE'],
        ['segment.ms', '999999999'],
        [''],
        ['PARTITION', 'LEADER', 'REPLICAS', 'ISR', 'START', 'END'],
        ['0', broker, broker, broker, '2', '5'],
      ])
    },
  )

  test.serial('no topic is deleted without a yes, or if another name is wrong', async (t) => {
    const { cli, admin, fill } = await rigAt(t, addressOf())
    await fill('precious', [0])
    await cli.fails('topics delete precious', 2, /"precious" with all its records\?.*--yes/)
    await cli.fails(
      'topics delete precious precius --yes',
      4,
      /no topic "precius". Did you mean "precious"/,
    )
    t.like(await cli.run('topics delete precious', { terminal: true, input: '\n' }), {
      code: 1,
      stdout: '',
    })
    t.true((await admin.listTopics()).includes('precious'))
    const stdout = await cli.ok('topics delete precious', { terminal: true, input: 'y\n' })
    t.is(stdout, 'Deleted the topic "precious".\n')
    t.false((await admin.listTopics()).includes('precious'))
  })

  test.serial('internal topics are listed only on request, and cannot be deleted', async (t) => {
    const { cli, coordinatorOf } = await rigAt(t, addressOf())
    await coordinatorOf('any')
    t.notRegex(await cli.ok('topics list'), /__consumer_offsets/)
    const { topics } = await cli.json('topics list --internal')
    t.like(
      topics.find(({ name }) => name === '__consumer_offsets'),
      { isInternal: true },
    )
    await cli.fails('topics delete __consumer_offsets --yes', 1, /is internal/)
  })

  test.serial(
    'a topic that is missing or cannot be made gets one line, and is not created',
    async (t) => {
      const { cli, admin } = await rigAt(t, addressOf())
      await cli.fails('topics describe unborn', 4, /no topic "unborn"/)
      await cli.fails('topics create unborn -c retention.sm=1', 2, /Did you mean "retention.ms"/)
      await cli.fails('topics create unborn -r 2', 1, /replication factor/i)
      await cli.fails(
        ['topics', 'create', 'un\u001B[2Jborn'],
        1,
        /Cannot create the topic "un\\u001b/,
      )
      t.false((await admin.listTopics()).includes('unborn'))
    },
  )
}
