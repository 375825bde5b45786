import { rigAt, rowsOf } from './admin-rig.mjs'

export function configsSuite(test, addressOf) {
  test.serial("a topic's settings are set and removed, and the others stay", async (t) => {
    const { cli, fill, overridesOf } = await rigAt(t, addressOf())
    const configEntries = [
      { name: 'segment.ms', value: '999999999' },
      { name: 'max.message.bytes', value: '5000' },
    ]
    await fill('tuned', [0], { configEntries })
    const edits =
      'cleanup.policy=compact,delete min.cleanable.dirty.ratio=.250 --delete max.message.bytes'
    t.deepEqual(rowsOf(await cli.ok(`configs set --topic tuned ${edits} --yes`)), [
      ['SETTING', 'SOURCE', 'BEFORE', 'NOW'],
      ['cleanup.policy', 'topic', 'delete', 'compact,delete'],
      ['min.cleanable.dirty.ratio', 'topic', '0.5', '0.25'],
      ['max.message.bytes', 'default', '5000', '1048588'],
    ])
    const own = {
      'cleanup.policy': 'compact,delete',
      'min.cleanable.dirty.ratio': '0.25',
      'segment.ms': '999999999',
    }
    t.deepEqual(await overridesOf('tuned'), own)

    const { configs } = await cli.json('configs get --topic tuned --changed')
    t.like(Object.fromEntries(configs.map(({ name, value }) => [name, value])), own)
    t.false(configs.some(({ source }) => source === 'default'))
    t.deepEqual(rowsOf(await cli.ok('configs get --topic tuned segment.ms compression.type')), [
      ['SETTING', 'SOURCE', 'VALUE'],
      ['segment.ms', 'topic', '999999999'],
      ['compression.type', 'default', 'producer'],
    ])
  })

  test.serial("a broker's setting wins over the cluster's, and a topic inherits it", async (t) => {
    const { cli, admin, fill } = await rigAt(t, addressOf())
    await fill('heir', [0])
    const [{ nodeId }] = (await admin.describeCluster()).brokers
    const name = 'log.cleaner.delete.retention.ms'
    const only = async (args) => (await cli.json(`configs ${args}`)).configs[0]
    t.like(await only(`set --cluster ${name}=1000`), {
      value: '1000',
      source: 'cluster',
      previousValue: null,
    })
    t.like(await only(`set --broker ${nodeId} ${name}=2000`), {
      value: '2000',
      source: 'broker',
      previousValue: '1000',
    })
    t.like(await only('get --topic heir delete.retention.ms'), { value: '2000', source: 'broker' })
    t.like(await only(`set --broker ${nodeId} --delete ${name}`), {
      value: '1000',
      source: 'cluster',
    })
    t.like(await only(`set --cluster --delete ${name}`), { value: null, source: 'default' })
    t.deepEqual(await only(`get --broker ${nodeId} offsets.topic.num.partitions`), {
      name: 'offsets.topic.num.partitions',
      value: '1',
      source: 'static',
      isReadOnly: true,
      isSensitive: false,
    })
  })

  test.serial('only a change that can delete records needs a yes', async (t) => {
    const { cli, fill, overridesOf } = await rigAt(t, addressOf())
    await fill('kept', [0])
    const asks = (args) => cli.fails(`configs set ${args}`, 2, /may be deleted at once.*--yes/)
    await asks('--topic kept retention.ms=1000')
    await asks('--topic kept retention.bytes=1000000')
    await asks('--topic kept cleanup.policy=compact')
    await asks('--cluster log.retention.ms=1000')
    t.deepEqual(await overridesOf('kept'), {})
    await cli.ok('configs set --topic kept retention.ms=-1')
    await asks('--topic kept --delete retention.ms')
    await cli.ok('configs set --topic kept cleanup.policy=compact --yes')
    await cli.ok('configs set --topic kept retention.ms=1000')
    await asks('--topic kept cleanup.policy=delete')
    await asks('--topic kept --delete cleanup.policy')
    await cli.ok('configs set --topic kept cleanup.policy=delete --yes')
    await cli.ok('configs set --topic kept --delete retention.ms')
    t.deepEqual(await overridesOf('kept'), { 'cleanup.policy': 'delete' })
  })

  test.serial('a mistyped setting gets the nearest right one, and nothing is set', async (t) => {
    const { cli, fill, overridesOf } = await rigAt(t, addressOf())
    await fill('strict', [0])
    for (const [args, code, pattern] of [
      ['set --topic strict retention.bytes=5000 retenton.ms=1', 2, /Did you mean "retention.ms"/],
      [
        'set --topic strict --delete log.retention.ms',
        2,
        /not a topic setting. Did you mean "retention.ms"/,
      ],
      // Kafka itself would store this one.
      [
        'set --cluster log.retention.sm=1',
        2,
        /not a broker setting. Did you mean "log.retention.ms"/,
      ],
      ['set --topic strict segment.ms=5000 retention.ms=soon', 1, /soon.*retention.ms/],
      ['get --topic strikt', 4, /no topic "strikt". Did you mean "strict"/],
      ['get --broker 77', 4, /no running broker 77/],
    ]) {
      await cli.fails(`configs ${args}`, code, pattern)
    }
    t.deepEqual(await overridesOf('strict'), {})
  })
}
