import test from 'ava'
import kafkajs from 'kafkajs'

import {
  decodeAssignment,
  decodeSubscription,
  encodeAssignment,
} from '#dist/protocol/consumer-protocol.js'

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol
const userData = Buffer.from('mine')

test("KafkaJS's subscription is read", (t) => {
  const bytes = MemberMetadata.encode({ version: 0, topics: ['a', 'b'], userData })
  t.like(decodeSubscription(bytes), { version: 0, topics: ['a', 'b'], userData, generationId: -1 })
})

test('KafkaJS reads our assignment', (t) => {
  const assignedPartitions = [{ topic: 'a', partitions: [0, 2] }]
  const bytes = encodeAssignment({ assignedPartitions, userData }, 1)
  t.deepEqual(MemberAssignment.decode(bytes), { version: 1, assignment: { a: [0, 2] }, userData })
})

test('a newer version is read as far as it is known', (t) => {
  const bytes = MemberAssignment.encode({ version: 9, assignment: { a: [1] }, userData })
  t.deepEqual(decodeAssignment(Buffer.concat([bytes, Buffer.from('more')])), {
    version: 9,
    assignedPartitions: [{ topic: 'a', partitions: [1] }],
    userData,
  })
})

test('other bytes are no subscription', (t) => {
  for (const hex of ['', '00', 'ffff00000000ffffffff', '00007fffffff']) {
    t.is(decodeSubscription(Buffer.from(hex, 'hex')), undefined)
  }
})
