import test from 'ava'
import fc from 'fast-check'

import { Placer } from '#dist/controller/placement.js'

import { Cluster, registration, topic } from './fixtures.mjs'

const spread = (counts) => Math.max(...counts) - Math.min(...counts)
const countsOf = (brokers, ids) => brokers.map(({ id }) => ids.filter((one) => one === id).length)
const leadersOf = (partitions) => partitions.map(([leader]) => leader)
const inRacks = (racks) => racks.map((rack, at) => ({ id: 100 - 3 * at, rack }))

const topicSizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 20 })
const unevenRacks = fc.array(fc.constantFrom('a', 'b', 'c', null), { minLength: 1, maxLength: 9 })
const evenRacks = fc
  .tuple(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 4 }))
  .map(([racks, size]) => Array.from({ length: racks * size }, (_, at) => `r${at % racks}`))

/** Creates each topic by a request of its own, and checks the replicas of all. */
function forPlacements(t, racks, check) {
  const property = fc.property(racks.map(inRacks), fc.nat(), topicSizes, (brokers, n, sizes) => {
    const replicationFactor = 1 + (n % brokers.length)
    const cluster = new Cluster([])
    for (const { id, rack } of brokers) cluster.send('registerBroker', registration(id, { rack }))
    const topics = sizes.map((numPartitions, at) => {
      cluster.create(topic(`t${at}`, { numPartitions, replicationFactor }))
      return cluster.image.topicByName(`t${at}`).partitions.map(({ replicas }) => replicas)
    })
    return check({ brokers, replicationFactor, topics, all: topics.flat() })
  })
  t.notThrows(() => fc.assert(property, { seed: 1 }))
}

/** No rack has two more than another that still has a broker to spare. */
function isSpreadOverRacks(brokers, replicas) {
  const usedIn = (rack) => brokers.filter((b) => b.rack === rack && replicas.includes(b.id)).length
  const most = Math.max(...brokers.map(({ rack }) => usedIn(rack)))
  return brokers.every(({ id, rack }) => replicas.includes(id) || usedIn(rack) >= most - 1)
}

test('whatever the racks, partitions spread over them and leaders are even', (t) => {
  forPlacements(t, unevenRacks, ({ brokers, replicationFactor, topics, all }) => {
    return (
      all.every((replicas) => new Set(replicas).size === replicationFactor) &&
      all.every((replicas) => isSpreadOverRacks(brokers, replicas)) &&
      [all, ...topics].every((partitions) => spread(countsOf(brokers, leadersOf(partitions))) <= 1)
    )
  })
})

test('the brokers of one rack hold even shares, also when racks differ in size', (t) => {
  forPlacements(t, unevenRacks, ({ brokers, all }) =>
    brokers.every(({ rack }) => {
      const neighbours = brokers.filter((broker) => broker.rack === rack)
      return spread(countsOf(neighbours, all.flat())) <= 2
    }),
  )
})

test('with racks of one size, replicas are even in each topic and in all', (t) => {
  forPlacements(t, evenRacks, ({ brokers, topics, all }) =>
    [all, ...topics].every((partitions) => spread(countsOf(brokers, partitions.flat())) <= 2),
  )
})

test("one broker's partitions have their next replica on all of the others", (t) => {
  const placed = new Placer(inRacks([null, null, null, null]), []).place(12, 2)
  const next = placed.filter(([leader]) => leader === 100).map(([, follower]) => follower)
  t.is(new Set(next).size, 3)
})

test('an empty broker gets its share of a new topic, and what is left over', (t) => {
  const brokers = inRacks([null, null, null])
  const placed = new Placer(brokers.slice(1), []).place(50, 2)
  t.deepEqual(countsOf(brokers, new Placer(brokers, placed).place(7, 1).flat()), [3, 2, 2])
})

test('raising a replication factor moves nothing, and fills racks and brokers evenly', (t) => {
  const sizes = fc.integer({ min: 1, max: 50 })
  const property = fc.property(unevenRacks.map(inRacks), fc.nat(), sizes, (brokers, n, size) => {
    const factor = 1 + (n % brokers.length)
    const [first, ...joined] = brokers
    const before = Array.from({ length: size }, () => [first.id])
    const after = new Placer(brokers, before).raise(before, factor)
    const inRack = (rack) => joined.filter((broker) => broker.rack === rack)
    return (
      after.every((replicas) => replicas[0] === first.id && new Set(replicas).size === factor) &&
      after.every((replicas) => isSpreadOverRacks(brokers, replicas)) &&
      joined.every(({ rack }) => spread(countsOf(inRack(rack), after.flat())) <= 1)
    )
  })
  t.notThrows(() => fc.assert(property, { seed: 1 }))
  t.throws(() => new Placer(inRacks([null]), [[100]]).raise([[100]], 2), {
    message: /cluster has 1/,
  })
})
