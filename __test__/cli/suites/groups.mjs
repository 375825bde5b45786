import { joinAlone } from '../../apis/groups/group-requests.mjs'
import { rigAt, rowsOf } from './admin-rig.mjs'

export function groupsSuite(test, addressOf) {
  test.serial(
    'a classic group shows its members and its lag, and is safe while it has any',
    async (t) => {
      const { cli, fill, commit, committed, joinClassic } = await rigAt(t, addressOf())
      await fill('invoices', [5, 3, 2])
      await commit('billing', 'invoices', [1, 3])
      const clientId = 'app\u001B]0;title\u0007\u009B'
      const { consumer, memberId } = await joinClassic('billing', 'invoices', clientId)
      const at = (partition, committedOffset, endOffset, lag) => {
        return {
          topic: 'invoices',
          partition,
          committedOffset,
          startOffset: 0,
          endOffset,
          lag,
          memberId,
        }
      }
      const json = await cli.ok('groups describe billing --json')
      const assignment = [{ topic: 'invoices', partitions: [0, 1, 2] }]
      t.deepEqual(JSON.parse(json), {
        groupId: 'billing',
        type: 'classic',
        protocolType: 'consumer',
        state: 'Stable',
        assignor: 'RoundRobinAssigner',
        members: [{ memberId, instanceId: null, clientId, host: '127.0.0.1', assignment }],
        lag: 4,
        partitions: [at(0, 1, 5, 4), at(1, 3, 3, 0), at(2, null, 2, null)],
      })
      const text = await cli.ok('groups describe billing')
      t.regex(text, /^Lag +at least 4$/m)
      t.regex(text, /app\\u001b]0;title\\u0007\\u009b +127.0.0.1 +invoices:0-2$/m)
      t.regex(text, /^invoices +2 +- +0 +2 +- +app/m)
      t.notRegex((json + text).replaceAll('\n', ''), /\p{Cc}/u)

      await cli.fails('groups reset-offsets billing --to-earliest --yes', 1, /has members/)
      await cli.fails('groups delete billing --yes', 1, /has members/)
      await consumer.disconnect()
      t.deepEqual(await committed('billing', 'invoices'), [1, 3, -1])
      await cli.fails('groups delete billing', 2, /"billing" with all its offsets\?.*--yes/)
      t.deepEqual(await cli.json('groups delete billing --yes'), { deleted: ['billing'] })
      t.deepEqual(await committed('billing', 'invoices'), [-1, -1, -1])
    },
  )

  test.serial(
    'groups of the consumer protocol and of Connect are listed and described',
    async (t) => {
      const { cli, fill, commit, joinConsumer, coordinatorOf } = await rigAt(t, addressOf())
      await fill('clicks', [4, 0])
      await commit('modern', 'clicks', [1])
      await joinConsumer('modern', 'clicks')
      await commit('line\nbreak', 'clicks', [0])
      const coordinator = await coordinatorOf('workers')
      await commit('workers', 'clicks', [0])
      await joinAlone(coordinator, 'workers')

      const group = await cli.json('groups describe modern')
      t.like(group, { type: 'consumer', state: 'Stable', assignor: 'uniform', lag: 3 })
      t.like(group.members, [
        { instanceId: 'pod-1', assignment: [{ topic: 'clicks', partitions: [0, 1] }] },
      ])
      const { memberId } = group.members[0]
      t.like(group.partitions, [
        { lag: 3, memberId },
        { lag: null, memberId },
      ])
      t.like(await cli.json('groups describe workers'), {
        protocolType: 'connect',
        members: [{ assignment: [] }],
      })

      const listed = rowsOf(await cli.ok('groups list')).map((row) => row.slice(0, 3))
      t.deepEqual(
        listed.filter(([name]) => /^(GROUP|line|modern|workers)/.test(name)),
        [
          ['GROUP', 'TYPE', 'STATE'],
          ['line\\u000abreak', 'classic', 'Empty'],
          ['modern', 'consumer', 'Stable'],
          ['workers', 'classic', 'Stable'],
        ],
      )
      await cli.fails('groups reset-offsets modern --to-latest --yes', 1, /has members/)
      await cli.fails('groups describe modren', 4, /no group "modren". Did you mean "modern"/)
    },
  )

  test.serial('a dry run shows where each kind of reset ends, within the log', async (t) => {
    const { cli, fill, trim, commit, committed } = await rigAt(t, addressOf())
    await fill('replayed', [10, 4, 0])
    await trim('replayed', 2)
    await commit('planner', 'replayed', [6, 1])
    for (const [target, expected] of [
      ['--to-earliest', '2 0 0'],
      ['--to-latest', '10 4 0'],
      ['--to-offset 5', '5 4! 0!'],
      ['--to-time 3h', '7 1 0'],
      ['--to-time 2999-01-01', '10 4 0'],
      ['--shift-by -3', '3 0!'],
    ]) {
      const { partitions } = await cli.json(`groups reset-offsets planner ${target} --dry-run`)
      const planned = partitions.map(({ offset, isClamped }) => `${offset}${isClamped ? '!' : ''}`)
      t.is(planned.join(' '), expected, target)
    }
    t.deepEqual(await committed('planner', 'replayed'), [6, 1, -1])
  })

  test.serial(
    'a reset asks first, moves only what is named, and makes a group only if told to',
    async (t) => {
      const { cli, fill, commit, committed } = await rigAt(t, addressOf())
      await fill('moved', [5, 5])
      await commit('mover', 'moved', [2, 2])
      const skip = 'groups reset-offsets mover --shift-by 1 --topic moved:1'
      const refused = await cli.run(skip, { terminal: true, input: 'n\n' })
      t.like(refused, { code: 1, stdout: '' })
      t.regex(refused.stderr, /^moved +1 +2 +3\nSet 1 offset of the group "mover"\?/m)
      t.deepEqual(await cli.json(`${skip} --yes`), {
        groupId: 'mover',
        isDryRun: false,
        partitions: [
          { topic: 'moved', partition: 1, previousOffset: 2, offset: 3, isClamped: false },
        ],
      })
      await cli.fails(
        'groups reset-offsets mover --to-latest --topic moved:0,2 -y',
        4,
        /no partition 2/,
      )
      t.deepEqual(await committed('mover', 'moved'), [2, 3])

      const seed = 'groups reset-offsets newcomer --to-latest --topic moved --yes'
      await cli.fails(seed, 4, /no group "newcomer".*--create/)
      await cli.ok(`${seed} --create`)
      t.deepEqual(await committed('newcomer', 'moved'), [5, 5])
    },
  )
}
