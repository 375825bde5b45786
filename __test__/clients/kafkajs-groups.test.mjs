import test from 'ava'

import { startTestBroker } from '../support/broker.mjs'
import { checkResumeAfterKill, NumberedTopic } from '../support/consuming.mjs'
import { until } from '../support/until.mjs'
import { connected, consume } from './kafkajs-client.mjs'

const NO_DELAY = { config: { 'group.initial.rebalance.delay.ms': 0 } }

async function readValues(address, topic, count) {
  const messages = await consume(address, topic, ({ length }) => length >= count)
  return messages.map(({ value }) => String(value))
}

test("KafkaJS resumes from its commits after the broker's kill -9", (t) =>
  checkResumeAfterKill(t, readValues))

test('KafkaJS consumers share partitions, and take over those of one that leaves', async (t) => {
  const broker = await startTestBroker(t, NO_DELAY)
  const topic = await NumberedTopic.create(broker.address, 'events', 4)
  const values = []
  const join = async () => {
    // KafkaJS counts a rebalance among its retries.
    const options = { heartbeatInterval: 100, maxWaitTimeInMs: 100, retry: { retries: 5 } }
    const consumer = await connected(t, broker, (kafka) =>
      kafka.consumer({ groupId: 'g', ...options }),
    )
    const member = { consumer, owned: [] }
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      member.owned = payload.memberAssignment.events
    })
    await consumer.subscribe({ topic: topic.name, fromBeginning: true })
    await consumer.run({
      eachMessage: async ({ message }) => void values.push(String(message.value)),
    })
    return member
  }
  const readWhatIsNew = async () => {
    await topic.append()
    await until(() => values.length >= topic.values.length)
    t.deepEqual(values.toSorted(), topic.values.toSorted())
  }

  const [a, b] = [await join(), await join()]
  await until(() => a.owned.length === 2)
  t.deepEqual([...a.owned, ...b.owned].toSorted(), topic.partitions)
  await readWhatIsNew()
  await a.consumer.disconnect()
  await until(() => b.owned.length === 4)
  await readWhatIsNew()
})

test("KafkaJS's admin client lists a group, moves its offsets and deletes it", async (t) => {
  const broker = await startTestBroker(t, NO_DELAY)
  const topic = await NumberedTopic.create(broker.address, 'events', 1)
  const admin = await connected(t, broker, (kafka) => kafka.admin())
  const groupId = 'readers'
  await readValues(broker.address, topic.name, (await topic.append()).length)
  t.deepEqual(await admin.listGroups(), { groups: [{ groupId, protocolType: 'consumer' }] })
  t.like(await admin.describeGroups([groupId]), { groups: [{ state: 'Empty' }] })
  t.deepEqual(await admin.fetchOffsets({ groupId }), [
    { topic: topic.name, partitions: [{ partition: 0, offset: '10', metadata: null }] },
  ])

  await admin.setOffsets({
    groupId,
    topic: topic.name,
    partitions: [{ partition: 0, offset: '8' }],
  })
  t.deepEqual(await readValues(broker.address, topic.name, 2), ['0:8', '0:9'])
  await admin.deleteGroups([groupId])
  t.deepEqual(await admin.listGroups(), { groups: [] })
})
