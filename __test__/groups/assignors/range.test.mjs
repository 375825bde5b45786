import assert from 'node:assert/strict'
import test from 'ava'
import fc from 'fast-check'

import { rangeAssignor } from '#dist/groups/assignors/range.js'

import {
  assertEachPartitionHasOneSubscriber,
  member,
  mixedMembers,
  partitionCounts,
  SEED,
} from './groups.mjs'

const assign = (members, counts) => rangeAssignor.assign(members, counts)
const runOf = (targets, memberId, topicId) => [...(targets.get(memberId).get(topicId) ?? [])]

test('each topic is cut into runs of nearly equal length, the longer ones first', (t) => {
  const property = fc.property(mixedMembers, partitionCounts, (members, counts) => {
    const targets = assign(members.toReversed(), counts)
    assertEachPartitionHasOneSubscriber(members, counts, targets)
    for (const topicId of counts.keys()) {
      const runs = members
        .filter(({ topicIds }) => topicIds.has(topicId))
        .map(({ memberId }) => runOf(targets, memberId, topicId))
      assert.ok(runs.flat().every((partition, index) => partition === index))
      const lengths = runs.map((run) => run.length)
      assert.deepEqual(
        lengths,
        lengths.toSorted((a, b) => b - a),
      )
      assert.ok(lengths.every((length) => length >= lengths[0] - 1))
    }
  })
  t.notThrows(() => fc.assert(property, SEED))
})

test('topics with equal partition counts stay co-partitioned', (t) => {
  const members = ['a', 'b', 'c'].map((memberId) => member(memberId, ['left', 'right']))
  const targets = assign(
    members,
    new Map([
      ['left', 7],
      ['right', 7],
    ]),
  )
  for (const topicId of ['left', 'right']) {
    t.deepEqual(
      members.map(({ memberId }) => runOf(targets, memberId, topicId)),
      [
        [0, 1, 2],
        [3, 4],
        [5, 6],
      ],
    )
  }
})

test('a static member that returns under another id keeps its partitions', (t) => {
  const counts = new Map([['t', 6]])
  const others = [member('b', ['t'], { instanceId: 'second' }), member('c', ['t'])]
  for (const memberId of ['a', 'z']) {
    const targets = assign([...others, member(memberId, ['t'], { instanceId: 'first' })], counts)
    t.deepEqual(
      [memberId, 'b', 'c'].map((id) => runOf(targets, id, 't')),
      [
        [0, 1],
        [2, 3],
        [4, 5],
      ],
    )
  }
})
