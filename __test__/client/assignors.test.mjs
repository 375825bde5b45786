import test from 'ava'
import fc from 'fast-check'

import { assign, ASSIGNORS } from '#dist/client/consumer/assignors.js'

const member = (memberId, topics, owned = []) => {
  return { memberId, topics, ownedPartitions: [{ topic: 'a', partitions: owned }] }
}

test("each partition goes to one of its topic's subscribers, and evenly", (t) => {
  const check = (assignor, subscriptions, a, b) => {
    const members = subscriptions.map((topics, at) => member(`m${at}`, topics))
    const counts = new Map(Object.entries({ a, b }))
    const shares = assign(assignor, members, counts)
    for (const [topic, count] of counts) {
      const subscribers = members.filter(({ topics }) => topics.includes(topic))
      const dealt = subscribers.map(({ memberId }) => shares.get(memberId).get(topic) ?? [])
      const all = Array.from({ length: subscribers.length > 0 ? count : 0 }, (_, at) => at)
      t.deepEqual(
        dealt.flat().toSorted((x, y) => x - y),
        all,
      )
      t.true(dealt.every(({ length }) => Math.abs(length - count / dealt.length) < 1))
    }
  }
  const subscriptions = fc.array(fc.subarray(['a', 'b', 'missing']), { minLength: 1 })
  const assignor = fc.constantFrom(...ASSIGNORS.values())
  fc.assert(fc.property(assignor, subscriptions, fc.nat(12), fc.nat(12), check), { seed: 7 })
})

test('a cooperative leader gives away no partition that is still owned', (t) => {
  const dealt = (owned) => {
    const members = [member('java', ['a'], owned), member('klamm', ['a'])]
    const shares = assign(ASSIGNORS.get('cooperative-sticky'), members, new Map([['a', 4]]))
    return [...shares.values()].map((share) => share.get('a'))
  }
  t.deepEqual(dealt([0, 1, 2]), [[0, 2], [3]])
  t.deepEqual(dealt([0, 2]), [
    [0, 2],
    [1, 3],
  ])
})
