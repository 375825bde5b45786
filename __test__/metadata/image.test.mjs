import test from 'ava'
import fc from 'fast-check'

import { coordinatorPartition } from '#dist/metadata/coordinator-partition.js'
import { PersistentMap } from '#dist/metadata/persistent-map.js'
import { decodeBatch } from '#dist/metadata/records.js'
import { checkTopicName } from '#dist/metadata/topic-name.js'

import { assigned, Cluster, registration, topic } from '../controller/fixtures.mjs'

test('every version of a persistent map stays equal to a copied Map', (t) => {
  const changes = fc.array(
    fc.array(fc.tuple(fc.string({ maxLength: 2 }), fc.nat()), { size: '+1' }),
  )
  const property = fc.property(changes, (steps) => {
    const versions = [[PersistentMap.empty(), new Map()]]
    for (const entries of steps) {
      const [map, model] = versions.at(-1)
      versions.push([map.with(entries), new Map([...model, ...entries])])
    }
    return versions.every(
      ([map, model]) =>
        map.values().length === model.size &&
        steps.flat().every(([key]) => map.get(key) === model.get(key)),
    )
  })
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 50 }))
})

test('the next image shares what did not change, and leaves the last as it was', (t) => {
  const cluster = new Cluster([1, 2])
  cluster.create(assigned('moved', [1], [2]), assigned('still', [2]))
  const before = cluster.image
  cluster.send('registerBroker', registration(1))
  cluster.create(topic('new'))
  const partitions = (image) => image.topicByName('moved').partitions

  t.is(cluster.image.topicByName('still'), before.topicByName('still'))
  t.is(partitions(cluster.image)[1], partitions(before)[1])
  t.is(partitions(cluster.image)[0].leaderEpoch, 1)
  t.is(partitions(before)[0].leaderEpoch, 0)
  t.is(before.topicByName('new'), undefined)
})

test("a topic is found by its exact name, not by one with '.' for '_'", (t) => {
  const cluster = new Cluster()
  cluster.create(topic('a_b'), topic('__proto__'))
  t.is(cluster.image.topicByName('a_b').name, 'a_b')
  t.is(cluster.image.topicByName('a.b'), undefined)
  t.is(cluster.image.topicByName('__proto__').name, '__proto__')
  t.is(cluster.image.topicByName('constructor'), undefined)
})

test('a record that does not fit the image is refused', (t) => {
  const cluster = new Cluster()
  const [{ topicId }] = cluster.create(topic('one'))
  t.throws(() => cluster.apply(cluster.batches.at(-1)), { message: /created twice/ })
  t.throws(() => cluster.apply([{ type: 'partition', topicId, index: 1, state: {} }]), {
    message: /no partition 1/,
  })
  t.throws(() => cluster.apply([{ type: 'other' }]), { message: /unknown metadata record/ })
})

test('records of a newer version are refused', (t) => {
  t.throws(() => decodeBatch(Buffer.from('{"version":2,"records":[]}')), {
    code: 'newer-format',
    message: /version 2/,
  })
})

test('only names that are safe in a path are topic names', (t) => {
  for (const name of ['a', '...', 'A-z_0.9', '-', 'x'.repeat(249)]) {
    t.is(checkTopicName(name), undefined, name)
  }
  for (const name of ['', '.', '..', '../x', 'a b', 'a\n', 'a\0', 'é', 'x'.repeat(250)]) {
    t.regex(checkTopicName(name), /^A topic name [^\n]+$/, name)
  }
})

test("a key's partition follows Java's String.hashCode", (t) => {
  const hashes = [
    ['', 0],
    ['hello', 99_162_322],
    ['Hello World', -862_545_276],
    ['😀', 1_772_899],
  ]
  for (const [key, hash] of hashes) t.is(coordinatorPartition(key, 50), Math.abs(hash) % 50, key)
  // This one hashes to the lowest int32.
  t.is(coordinatorPartition('polygenelubricants', 50), 0)
})
