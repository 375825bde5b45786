import assert from 'node:assert/strict'

import test from 'ava'
import fc from 'fast-check'

import { MetadataDelta } from '#dist/metadata/delta.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { decodeBatch } from '#dist/metadata/records.js'
import { snapshotOf } from '#dist/metadata/snapshot.js'

import { CLUSTER_ID, contentsOf } from './fixtures.mjs'
import { BROKER_IDS, PartitionModel } from './partition-model.mjs'

/** How often each step comes. Those that heal must keep up with those that harm. */
const WEIGHTS = {
  write: 30,
  catchUp: 40,
  start: 40,
  unfence: 40,
  report: 20,
  lag: 8,
  crash: 6,
  fence: 6,
  reassign: 8,
  configure: 6,
  stop: 3,
  damage: 3,
  elect: 3,
  maintain: 2,
  unregister: 2,
  allowUnclean: 2,
  restore: 1,
}

const steps = fc.tuple(
  fc.oneof(
    ...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })),
  ),
  fc.constantFrom(...BROKER_IDS),
  fc.nat(35),
)

const isWithin = (ids, others) => ids.every((id) => others.includes(id))

function checkShape({ image, partition }) {
  const { leader, replicas, isr, elr = [], lastKnownElr = [] } = partition
  const { adding = [], removing = [] } = partition
  const members = [...isr, ...elr, ...lastKnownElr]
  assert.ok(leader === -1 ? isr.length === 0 : isr.includes(leader), 'the leader is in the ISR')
  for (const ids of [members, replicas]) assert.equal(new Set(ids).size, ids.length, 'disjoint')
  assert.ok(isWithin([...members, ...adding, ...removing], replicas), 'all are replicas')
  assert.ok(Math.max(adding.length, removing.length) < replicas.length, 'some replica stays')
  assert.ok(
    isr.every((id) => image.isActive(id)),
    'the ISR is active',
  )
  assert.ok(leader !== -1 || !elr.some((id) => image.isActive(id)), 'the eligible are elected')
}

function checkEpochs(before, after) {
  if (before === after) return
  const endsEpoch = before.leader !== after.leader || !isWithin(before.replicas, after.replicas)
  assert.ok(after.partitionEpoch > before.partitionEpoch, 'the partition epoch rises')
  assert.ok(after.leaderEpoch >= before.leaderEpoch + Number(endsEpoch), 'the leader epoch rises')
}

function checkSnapshot({ image }) {
  const delta = new MetadataDelta(MetadataImage.empty(CLUSTER_ID))
  const loaded = delta.replay(decodeBatch(snapshotOf(image).data)).apply(image.offset)
  assert.deepEqual(contentsOf(loaded), contentsOf(image))
}

/** A crashed broker is excused until it registers, since only then can the controller know. */
function checkRecords(model, notices) {
  const { isr, elr = [], leader } = model.partition
  const risks = notices.filter(({ message }) => !message.startsWith('A reassignment'))
  if (risks.some(({ fields }) => fields.partitions?.includes('a-0'))) {
    const { log } = model.nodes.get(leader)
    model.acknowledged = model.acknowledged.filter((record, offset) => log[offset] === record)
  }
  for (const id of [...isr, ...elr]) {
    const { log, state } = model.nodes.get(id)
    const isComplete = model.acknowledged.every((record, offset) => log[offset] === record)
    assert.ok(isComplete || state === 'crashed', `broker ${id} has every acknowledged record`)
  }
}

function take(model, [name, id, n]) {
  const { cluster, partition: before } = model
  model[name](id, n)
  model.reconcile()
  checkShape(cluster)
  checkEpochs(before, cluster.partition)
  checkRecords(model, cluster.notices.splice(0))
}

test('no history breaks a partition or loses a record unannounced, and each one heals', (t) => {
  const histories = fc.array(steps, { minLength: 1, maxLength: 400, size: 'max' })
  const property = fc.property(histories, (history) => {
    const model = new PartitionModel()
    for (const step of history) take(model, step)
    checkSnapshot(model.cluster)
    for (const name of ['start', 'unfence', 'report', 'catchUp']) {
      for (const id of BROKER_IDS) take(model, [name, id, 0])
    }
    const { replicas, isr, elr, adding, removing } = model.partition
    assert.deepEqual(isr.toSorted(), replicas.toSorted())
    assert.equal(elr ?? adding ?? removing, undefined)
  })
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 200 }))
})
