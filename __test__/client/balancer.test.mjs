import assert from 'node:assert/strict'
import test from 'ava'
import fc from 'fast-check'
import { drain, spread } from '#dist/client/cluster/balancer.js'

const IDS = [1, 2, 3, 4, 5, 6]

function jobOf(topics, targets, racks = []) {
  const partitions = topics.flatMap((layout, at) => {
    return layout.map((to, partition) => ({ topic: `t${at}`, partition, from: to, to }))
  })
  const brokers = IDS.map((id) => ({ id, rack: racks[id - 1] ?? null }))
  return { brokers, targets, partitions, others: [] }
}

const counts = (ids, targets) => targets.map((id) => ids.filter((one) => one === id).length)
const copiesOf = (moves) => moves.flatMap(({ from, to }) => to.filter((id) => !from.includes(id)))

const anyTopics = fc.array(
  fc.array(fc.shuffledSubarray(IDS, { minLength: 1, maxLength: 3 }), { minLength: 1 }),
  { maxLength: 4 },
)
const anyTargets = fc.subarray(IDS, { minLength: 3 })
const anyRacks = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 6, maxLength: 6 })

const holds = (t, ...property) =>
  t.notThrows(() => fc.assert(fc.property(...property), { seed: 1 }))

test('a new broker gets its share of replicas and leaders, and nothing else is copied', (t) => {
  const layout = Array.from({ length: 12 }, (_, at) => [0, 1, 2].map((n) => ((at + n) % 3) + 1))
  const moves = spread(jobOf([layout], [1, 2, 3, 4]))
  t.deepEqual(copiesOf(moves), Array(9).fill(4))
  t.deepEqual(
    counts(
      moves.map(({ to }) => to[0]),
      [1, 2, 3, 4],
    ),
    [3, 3, 3, 3],
  )
})

test('topics of one partition are spread too', (t) => {
  const moves = spread(
    jobOf(
      IDS.map(() => [[1]]),
      [1, 2, 3],
    ),
  )
  t.deepEqual(
    counts(
      moves.flatMap(({ to }) => to),
      [1, 2, 3],
    ),
    [2, 2, 2],
  )
})

test('without racks, each topic is even to within one replica', (t) => {
  holds(t, anyTopics, anyTargets, (topics, targets) => {
    const moves = spread(jobOf(topics, targets))
    for (const at of topics.keys()) {
      const ids = moves.filter(({ topic }) => topic === `t${at}`).flatMap(({ to }) => to)
      assert.ok(Math.max(...counts(ids, targets)) - Math.min(...counts(ids, targets)) <= 1)
    }
  })
})

test('a spread keeps the factor, uses all the racks it can, and is then at rest', (t) => {
  holds(t, anyTopics, anyTargets, anyRacks, (topics, targets, racks) => {
    const job = jobOf(topics, targets, racks)
    const moves = spread(job)
    const racksOf = (ids) => new Set(ids.map((id) => racks[id - 1])).size
    for (const { from, to } of moves) {
      assert.equal(new Set(to.filter((id) => targets.includes(id))).size, from.length)
      assert.equal(to.length, from.length)
      assert.equal(racksOf(to), Math.min(to.length, racksOf(targets)))
    }
    assert.deepEqual(spread({ ...job, partitions: moves }), moves)
  })
})

test('a drain replaces the drained replicas in place, and no other', (t) => {
  holds(t, anyTopics, anyTargets, anyRacks, (topics, targets, racks) => {
    const drained = IDS.filter((id) => !targets.includes(id))
    for (const { from, to } of drain(jobOf(topics, targets, racks), drained)) {
      assert.equal(new Set(to).size, from.length)
      from.forEach((id, at) =>
        assert.ok(drained.includes(id) ? targets.includes(to[at]) : to[at] === id),
      )
    }
  })
})

test('a drain prefers a rack that the partition lacks', (t) => {
  const job = jobOf([[[1, 2]]], [2, 3, 4], ['a', 'b', 'b', 'a'])
  t.deepEqual(drain(job, [1])[0].to, [4, 2])
})
