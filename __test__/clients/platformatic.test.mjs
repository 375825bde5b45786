import {
  Admin,
  Consumer,
  Producer,
  stringDeserializers,
  stringSerializers,
} from '@platformatic/kafka'
import test from 'ava'

import { startTestBroker } from '../support/broker.mjs'
import { checkResumeAfterKill } from '../support/consuming.mjs'

const optionsFor = (address) => ({ clientId: 'platformatic', bootstrapBrokers: [address] })

async function readValues(groupProtocol, address, topic, count) {
  const consumer = new Consumer({
    ...optionsFor(address),
    groupId: 'readers',
    groupProtocol,
    deserializers: stringDeserializers,
    maxWaitTime: 100,
    autocommit: false,
  })
  const values = []
  try {
    const stream = await consumer.consume({
      topics: [topic],
      mode: 'committed',
      fallbackMode: 'earliest',
    })
    for await (const message of stream) {
      await message.commit()
      if (values.push(message.value) === count) break
    }
  } finally {
    await consumer.close()
  }
  return values
}

for (const protocol of ['classic', 'consumer']) {
  test(`on the ${protocol} protocol, it resumes from its commits after the broker's kill -9`, (t) =>
    checkResumeAfterKill(t, (...args) => readValues(protocol, ...args)))
}

test('it creates a topic, reads back what it produced, and deletes group and topic', async (t) => {
  const { address } = await startTestBroker(t, {
    config: { 'group.initial.rebalance.delay.ms': 0 },
  })
  const admin = new Admin(optionsFor(address))
  const producer = new Producer({ ...optionsFor(address), serializers: stringSerializers })
  t.teardown(() => Promise.all([admin.close(), producer.close()]))

  await admin.createTopics({ topics: ['events'], partitions: 1, replicas: 1 })
  const values = ['one', 'größe']
  await producer.send({ messages: values.map((value) => ({ topic: 'events', value })) })
  t.deepEqual(await readValues('classic', address, 'events', values.length), values)

  t.deepEqual([...(await admin.listGroups()).keys()], ['readers'])
  await admin.deleteGroups({ groups: ['readers'] })
  t.is((await admin.listGroups()).size, 0)
  await admin.deleteTopics({ topics: ['events'] })
  t.false((await admin.listTopics()).includes('events'))
})
