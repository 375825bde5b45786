import assert from 'node:assert/strict'
import test from 'ava'
import fc from 'fast-check'

import { uniformAssignor } from '#dist/groups/assignors/uniform.js'

import {
  alikeMembers,
  assertEachPartitionHasOneSubscriber,
  holding,
  loadOf,
  member,
  mixedMembers,
  ownersOf,
  partitionCounts,
  SEED,
} from './groups.mjs'

const assign = (members, counts) => uniformAssignor.assign(members, counts)

function assertBalanced(members, targets) {
  const loads = new Map([...targets].map(([memberId, target]) => [memberId, loadOf(target)]))
  for (const [memberId, target] of targets) {
    for (const topicId of target.keys()) {
      for (const other of members.filter(({ topicIds }) => topicIds.has(topicId))) {
        assert.ok(loads.get(memberId) <= loads.get(other.memberId) + 1)
      }
    }
  }
}

function movesBetween(before, after) {
  const owners = ownersOf(after)
  return [...ownersOf(before)].filter(
    ([partition, owner]) => after.has(owner) && owners.get(partition) !== owner,
  ).length
}

test('whatever came before, each partition has one subscriber and none could even the loads', (t) => {
  const history = fc.array(fc.tuple(fc.oneof(mixedMembers, alikeMembers), partitionCounts), {
    minLength: 1,
    maxLength: 4,
  })
  const property = fc.property(history, (steps) => {
    let targets = new Map()
    for (const [members, counts] of steps) {
      targets = assign(holding(members, targets), counts)
      assertEachPartitionHasOneSubscriber(members, counts, targets)
      assertBalanced(members, targets)
    }
  })
  t.notThrows(() => fc.assert(property, SEED))
})

test('an unchanged group keeps its assignment, and the order of members does not matter', (t) => {
  const property = fc.property(mixedMembers, partitionCounts, (members, counts) => {
    const targets = assign(members, counts)
    assert.deepEqual(assign(holding(members, targets), counts), targets)
    assert.deepEqual(assign(members.toReversed(), counts), targets)
  })
  t.notThrows(() => fc.assert(property, SEED))
})

test('among like members, a join moves only what the newcomer needs and a leave moves nothing else', (t) => {
  const property = fc.property(alikeMembers, partitionCounts, (members, counts) => {
    const before = assign(members, counts)
    const grown = [...members, member('joiner', members[0].topicIds)]
    const joined = assign(holding(grown, before), counts)
    assert.equal(movesBetween(before, joined), Math.floor(ownersOf(before).size / grown.length))
    assert.equal(movesBetween(joined, assign(holding(grown.slice(1), joined), counts)), 0)
  })
  t.notThrows(() => fc.assert(property, SEED))
})

test('a member that can take only one topic gets it, and the other member the rest', (t) => {
  const members = [member('a', ['x', 'y']), member('b', ['x'])]
  const targets = assign(
    members,
    new Map([
      ['x', 3],
      ['y', 3],
    ]),
  )
  t.deepEqual([...targets.get('a').keys()], ['y'])
  t.deepEqual(targets.get('b'), new Map([['x', new Set([0, 1, 2])]]))
})

test('2,000 members share 10,000 partitions, with like and with overlapping subscriptions', (t) => {
  const topicIds = Array.from({ length: 20 }, (_, index) => `t${index}`)
  const counts = new Map(topicIds.map((topicId) => [topicId, 500]))
  const overlapping = (index) => [0, 1, 2].map((step) => topicIds[(index + step) % 20])
  for (const topicsOf of [() => topicIds, overlapping]) {
    const members = Array.from({ length: 2000 }, (_, index) => member(`m${index}`, topicsOf(index)))
    const targets = assign(holding(members, assign(members.slice(0, 7), counts)), counts)
    assertEachPartitionHasOneSubscriber(members, counts, targets)
    t.notThrows(() => assertBalanced(members, targets))
  }
})
