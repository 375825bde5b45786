import test from 'ava'

import { checkHistory } from './check.mjs'
import { shortfallsOf, tally } from './progress.mjs'

const [A, B, LEDGER, COPIES] = ['plain-0', 'plain-1', 'ledger-0', 'copies-0']

const send = (partition, value, more) => ({
  type: 'send',
  client: 'writer',
  partition,
  value,
  ...more,
})
const write = (partition, offset, value, more) => [
  send(partition, value, more),
  { type: 'ack', value, offset },
]
/** `records` maps offsets to values, or lists such pairs. */
function poll(partition, records, more) {
  const pairs = Array.isArray(records) ? records : Object.entries(records)
  const [offsets, values] = [0, 1].map((at) => pairs.map((pair) => Number(pair[at])))
  return { type: 'poll', client: 'reader', partition, offsets, values, ...more }
}
const final = (partition, records) => poll(partition, records, { client: 'final' })
const within = (transaction) => ({ transaction, client: `client-${transaction}` })
const ask = (transaction) => ({ type: 'commit', transaction })
const commit = (transaction) => [ask(transaction), { type: 'committed', transaction }]
const abort = (transaction) => ({ type: 'aborted', transaction })
const member = (client) => ({ client, group: 'group' })
const assign = (client) => ({ type: 'assign', ...member(client), partitions: [A] })
const commitOffset = (offset, more) => ({
  type: 'offsets',
  group: 'group',
  offsets: { [A]: offset },
  isAcknowledged: true,
  ...more,
})
const from = (program, events) => events.flat().map((event) => ({ ...event, program }))

const THREE = [write(A, 0, 10), write(A, 1, 11), write(A, 2, 12)].flat()
const ALL_THREE = final(A, { 0: 10, 1: 11, 2: 12 })

/** Each has its anomalies' names, and a history that has those and no others. */
const FORBIDDEN = {
  'two values at one offset': [
    ['inconsistent-offsets', 'lost-write'],
    [write(A, 0, 10), write(A, 0, 11, { client: 'other' }), final(A, { 0: 11 })],
  ],
  'one value at two offsets': [['duplicate'], [write(A, 0, 10), final(A, { 0: 10, 1: 10 })]],
  'a value in the wrong partition': [['duplicate'], [send(A, 10), final(B, { 0: 10 })]],
  'a hole in the final read': [
    ['lost-write', 'int-poll-skip'],
    [THREE, final(A, { 0: 10, 2: 12 })],
  ],
  'a final read that ends early': [['unseen'], [THREE, final(A, { 0: 10, 1: 11 })]],
  'a record that is shown and taken back': [
    ['unseen'],
    [send(A, 10), poll(A, { 0: 10 }, { isUncommitted: true })],
  ],
  'a committed transaction that is gone': [['unseen'], [write(A, 0, 10, within(1)), commit(1)]],
  'a value that nobody sent': [['phantom'], [final(A, { 0: 10 })]],
  'a read of an aborted transaction': [
    ['G1a'],
    [write(A, 0, 10, within(1)), abort(1), poll(A, { 0: 10 })],
  ],
  'a read of a transaction whose commit failed': [
    ['G1a'],
    [write(A, 0, 10, within(1)), ask(1), abort(1), final(A, { 0: 10 })],
  ],
  'a read of an abandoned transaction': [
    ['G1a'],
    [write(A, 0, 10, within(1)), final(A, { 0: 10 })],
  ],
  'a read of an open transaction': [
    ['precommitted-read'],
    [write(A, 0, 10, within(1)), poll(A, { 0: 10 }), commit(1), final(A, { 0: 10 })],
  ],
  'a transaction that reads its own write': [
    ['precommitted-read'],
    [write(A, 0, 10, within(1)), poll(A, { 0: 10 }, within(1)), commit(1), final(A, { 0: 10 })],
  ],
  'a skip between polls': [
    ['poll-skip'],
    [THREE, poll(A, { 0: 10 }), poll(A, { 2: 12 }), ALL_THREE],
  ],
  'a first poll that starts late': [['poll-skip'], [THREE, poll(A, { 1: 11 }), ALL_THREE]],
  'a step back between polls': [
    ['nonmonotonic-poll'],
    [THREE, poll(A, { 0: 10, 1: 11 }), poll(A, { 1: 11 }), ALL_THREE],
  ],
  'a skip within a transaction': [
    ['int-poll-skip'],
    [THREE, poll(A, { 0: 10 }, within(1)), poll(A, { 2: 12 }, within(1)), ALL_THREE],
  ],
  'a step back within a poll': [
    ['int-nonmonotonic-poll'],
    [
      THREE,
      poll(A, [
        [0, 10],
        [1, 11],
        [0, 10],
      ]),
      ALL_THREE,
    ],
  ],
  'sends that change places': [
    ['nonmonotonic-send'],
    [write(A, 1, 10), write(A, 0, 11), final(A, { 0: 11, 1: 10 })],
  ],
  'sends that change places within a transaction': [
    ['int-nonmonotonic-send'],
    [write(A, 1, 10, within(1)), write(A, 0, 11, within(1)), commit(1), final(A, { 0: 11, 1: 10 })],
  ],
  'transactions that read each other': [
    ['G1c'],
    [
      from('one', [write(A, 0, 10, within(1)), poll(B, { 0: 11 }, within(1)), commit(1)]),
      from('two', [write(B, 0, 11, within(2)), poll(A, { 0: 10 }, within(2)), commit(2)]),
      final(A, { 0: 10 }),
      final(B, { 0: 11 }),
    ],
  ],
  'half of a transaction with an unknown outcome': [
    ['torn-transaction', 'unseen'],
    [write(A, 0, 10, within(1)), write(B, 0, 11, within(1)), ask(1), final(A, { 0: 10 })],
  ],
  'a record that is copied twice': [
    ['processed-twice'],
    [
      write(LEDGER, 0, 10),
      write(COPIES, 0, 11, { source: 10 }),
      write(COPIES, 1, 12, { source: 10 }),
      final(LEDGER, { 0: 10 }),
      final(COPIES, { 0: 11, 1: 12 }),
    ],
  ],
  'a record whose only copy is aborted': [
    ['never-processed'],
    [
      write(LEDGER, 0, 10),
      write(COPIES, 0, 11, { source: 10, ...within(1) }),
      abort(1),
      final(LEDGER, { 0: 10 }),
    ],
  ],
  'a group that passes over a record as it rebalances': [
    ['group-skip'],
    [
      THREE,
      assign('a'),
      poll(A, { 0: 10 }, member('a')),
      assign('b'),
      poll(A, { 2: 12 }, member('b')),
      ALL_THREE,
    ],
  ],
  'a group that goes back behind its commit': [
    ['lost-commit'],
    [
      THREE,
      poll(A, { 0: 10, 1: 11 }, member('a')),
      commitOffset(2),
      assign('b'),
      poll(A, { 1: 11 }, member('b')),
      ALL_THREE,
    ],
  ],
  'a commit that is gone at the end': [
    ['lost-commit'],
    [
      { type: 'mark', group: 'mark-0', offset: 0 },
      { type: 'marks', offsets: {} },
    ],
  ],
}

const ALLOWED = {
  'a send with no answer, kept or not': [[], [send(A, 10), send(A, 11), final(A, { 0: 11 })]],
  'an acknowledgement without an offset': [[], [write(A, -1, 10), final(A, { 0: 10 })]],
  'a commit with no answer, kept or not': [
    [],
    [write(A, 0, 10, within(1)), ask(1), write(A, 2, 11, within(2)), ask(2), final(A, { 2: 11 })],
  ],
  'an aborted record that only an uncommitted reader sees': [
    [],
    [
      write(A, 0, 10, within(1)),
      poll(A, { 0: 10 }, { isUncommitted: true }),
      abort(1),
      write(A, 2, 11),
      final(A, { 2: 11 }),
    ],
  ],
  "a read that is printed before another program's send and commit": [
    [],
    [from('one', [final(A, { 0: 10 })]), from('two', [write(A, 0, 10, within(1)), commit(1)])],
  ],
  'a member that reads again what was not committed': [
    [],
    [
      THREE,
      poll(A, { 0: 10, 1: 11 }, member('a')),
      commitOffset(1),
      assign('a'),
      poll(A, { 1: 11 }, member('a')),
      ALL_THREE,
    ],
  ],
  'a commit that timed out and lands after a later one': [
    [],
    [
      THREE,
      poll(A, { 0: 10, 1: 11 }, member('a')),
      commitOffset(1, { mayLandLate: true }),
      commitOffset(2),
      assign('b'),
      poll(A, { 1: 11 }, member('b')),
      ALL_THREE,
    ],
  ],
  'transactions whose writes interleave': [
    ['int-send-skip', 'G0'],
    [
      write(A, 0, 10, within(1)),
      write(A, 1, 11, within(2)),
      write(A, 2, 12, within(1)),
      commit(1),
      commit(2),
      ALL_THREE,
    ],
  ],
  'a transaction that reads one which wrote behind it': [
    ['G1c-with-write-write'],
    [
      write(A, 0, 10, within(1)),
      write(A, 1, 11, within(2)),
      write(B, 0, 12, within(2)),
      commit(2),
      poll(B, { 0: 12 }, within(1)),
      commit(1),
      final(A, { 0: 10, 1: 11 }),
      final(B, { 0: 12 }),
    ],
  ],
}

const namesOf = (anomalies) => anomalies.map(({ name }) => name).toSorted()

for (const [title, [names, history]] of Object.entries(FORBIDDEN)) {
  test(`the checker finds ${title}`, (t) => {
    const { forbidden } = checkHistory(history.flat(), { isFinished: true })
    t.deepEqual(namesOf(forbidden), names.toSorted())
  })
}

for (const [title, [names, history]] of Object.entries(ALLOWED)) {
  test(`the checker allows ${title}`, (t) => {
    const { forbidden, allowed } = checkHistory(history.flat(), { isFinished: true })
    t.deepEqual(forbidden, [])
    t.deepEqual(namesOf(allowed), names.toSorted())
  })
}

test('an anomaly names its first line and counts its kind', (t) => {
  t.deepEqual(checkHistory([...THREE, final(A, { 0: 10 })], { isFinished: true }).forbidden, [
    { name: 'unseen', line: 3, detail: 'the final read lacks value 11 (plain-0 at 1)', count: 2 },
  ])
})

test('before the final read no record is missing', (t) => {
  t.deepEqual(checkHistory(THREE, { isFinished: false }).forbidden, [])
})

test('a run without faults, or with little traffic, falls short', (t) => {
  t.deepEqual(shortfallsOf(tally(THREE)), ['Too little progress: there was no fault'])
  const [first] = shortfallsOf(tally([...THREE, { type: 'fault' }, { type: 'recovered' }]))
  t.is(first, 'Too little progress: 3 acknowledged in 1 rounds')
})
