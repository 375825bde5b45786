// Random groups for the assignors, and what every assignment must satisfy.

import assert from 'node:assert/strict'
import fc from 'fast-check'

export const SEED = { seed: 848, numRuns: 300 }

const TOPIC_IDS = ['t0', 't1', 't2', 't3', 't4']

export function member(memberId, topicIds, { instanceId = null, assignment = new Map() } = {}) {
  return { memberId, instanceId, topicIds: new Set(topicIds), assignment }
}

/** Some subscribed topics do not exist. */
export const partitionCounts = fc
  .dictionary(fc.constantFrom(...TOPIC_IDS), fc.integer({ min: 1, max: 20 }))
  .map((counts) => new Map(Object.entries(counts)))

const subscription = fc.subarray(TOPIC_IDS)
const SIZE = { minLength: 1, maxLength: 10 }
const named = (subscriptions) => subscriptions.map((topics, index) => member(`m${index}`, topics))

export const mixedMembers = fc.array(subscription, SIZE).map(named)
export const alikeMembers = subscription
  .chain((topics) => fc.array(fc.constant(topics), SIZE))
  .map(named)

/** The members, each starting from its target in `targets`. */
export const holding = (members, targets) =>
  members.map((each) => ({ ...each, assignment: targets.get(each.memberId) ?? new Map() }))

export const loadOf = (assignment) =>
  [...assignment.values()].reduce((sum, partitions) => sum + partitions.size, 0)

/** Member ids by `topic/partition`. */
export function ownersOf(targets) {
  const owners = new Map()
  for (const [memberId, assignment] of targets) {
    for (const [topicId, partitions] of assignment) {
      assert.ok(partitions.size > 0)
      for (const index of partitions) {
        assert.ok(!owners.has(`${topicId}/${index}`), 'a partition has two owners')
        owners.set(`${topicId}/${index}`, memberId)
      }
    }
  }
  return owners
}

export function assertEachPartitionHasOneSubscriber(members, counts, targets) {
  const byId = new Map(members.map((each) => [each.memberId, each]))
  assert.deepEqual(new Set(targets.keys()), new Set(byId.keys()))
  const owners = ownersOf(targets)
  for (const [topicId, count] of counts) {
    if (!members.some(({ topicIds }) => topicIds.has(topicId))) continue
    for (let index = 0; index < count; index++) {
      assert.ok(byId.get(owners.get(`${topicId}/${index}`)).topicIds.has(topicId))
      owners.delete(`${topicId}/${index}`)
    }
  }
  assert.equal(owners.size, 0)
}
