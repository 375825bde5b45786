// Runs of faults that are too long for chance to find often. The checker watches these too.

import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import { CreateTopicsApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { produceRequest } from '../support/requests.mjs'
import { checkLogs, unsettled } from './checks/recovery.mjs'
import { Faults } from './faults.mjs'
import { newBatch } from './model/batch.mjs'
import { World } from './world.mjs'

/** One partition with min.insync.replicas=2, on the brokers that are not the controller. */
async function tell(replicaCount, story) {
  const world = new World(1)
  await world.run(async () => {
    await world.startBrokers(replicaCount + 1, {})
    const replicas = world.brokers.filter(({ id }) => id !== world.image.controllerId)
    const client = world.client('client')
    const topic = {
      name: 'a',
      numPartitions: -1,
      replicationFactor: -1,
      assignments: [{ partitionIndex: 0, brokerIds: replicas.map(({ id }) => id) }],
      configs: [{ name: 'min.insync.replicas', value: '2' }],
    }
    await client.send(replicas[0].id, CreateTopicsApi, 7, { topics: [topic] })
    const ledger = world.ledger('a', 0)
    const until = (holds) => world.until(() => (holds() ? undefined : `this is false: ${holds}`))
    const faults = new Faults(world)
    await story(replicas, {
      ledger,
      until,
      cutLink: (a, b) => faults.block((...ends) => ends.includes(a.host) && ends.includes(b.host)),
      async untilIsr(...brokers) {
        const ids = String(brokers.map(({ id }) => id))
        await until(() => String(ledger.state.isr) === ids)
        await world.sleep(100)
      },
      async produce({ id }, value, producerId, acks = -1) {
        const numbering = { producerId, producerEpoch: 0, baseSequence: 0 }
        const batch = newBatch({ records: [{ value }], timestampMs: world.wallMs(), ...numbering })
        const request = produceRequest('a', batch, { acks, timeoutMs: 100 })
        const { responses } = await client.send(id, ProduceApi, 12, request)
        return errorName(responses[0].partitionResponses[0].errorCode)
      },
    })
    for (const broker of replicas) broker.start()
    await world.until(unsettled)
    checkLogs(world)
  })
  const ledger = world.ledger('a', 0)
  return ledger.logOf(ledger.state.leader).batches.map(({ records }) => records[0].value)
}

test.serial(
  "after an outage, a later epoch's stray tail does not replace a committed record",
  async (t) => {
    const values = await tell(3, async ([first, stray, third], { cutLink, produce, untilIsr }) => {
      t.is(await produce(first, 'base', 1n), 'NONE')
      const cures = [cutLink(stray, first), cutLink(stray, third)]
      t.is(await produce(first, 'committed', 2n), 'REQUEST_TIMED_OUT')
      first.kill()
      await untilIsr(stray, third)
      t.is(await produce(stray, 'stray', 3n), 'REQUEST_TIMED_OUT')
      stray.kill()
      await untilIsr(third)
      first.start()
      await untilIsr(third, first)
      // It is committed in an epoch that has written nothing.
      t.is(await produce(third, 'committed', 2n), 'NONE')
      first.kill()
      third.kill()
      for (const cure of cures) cure()
    })
    t.deepEqual(values, ['base', 'committed'])
  },
)

test.serial('a damaged leader makes way for a replica that has only crashed', async (t) => {
  const values = await tell(
    2,
    async ([first, second], { cutLink, ledger, produce, until, untilIsr }) => {
      t.is(await produce(first, 'committed', 1n), 'NONE')
      second.kill()
      await untilIsr(first)
      const cure = cutLink(first, second)
      second.start()
      await until(() => second.isServing)
      first.disk.damage(ledger.logOf(first.id))
      t.is(await produce(first, 'refused', 2n, 1), 'KAFKA_STORAGE_ERROR')
      cure()
    },
  )
  t.deepEqual(values, ['committed'])
})

test.serial(
  'after an outage, a leader that then loses its disk does not erase the copies',
  async (t) => {
    const values = await tell(
      2,
      async ([first, second], { cutLink, ledger, produce, until, untilIsr }) => {
        t.is(await produce(first, 'committed', 1n), 'NONE')
        first.kill()
        second.kill()
        const cure = cutLink(first, second)
        await until(() => ledger.state.leader === -1)
        first.start()
        second.start()
        await untilIsr(first)
        first.kill()
        second.kill()
        first.disk.wipe()
        await until(() => ledger.state.leader === -1)
        first.start()
        await until(() => ledger.state.leader !== -1 || ledger.state.logEnds?.length > 0)
        await until(() => first.isServing)
        cure()
      },
    )
    t.deepEqual(values, ['committed'])
  },
)
