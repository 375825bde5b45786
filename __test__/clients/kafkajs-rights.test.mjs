// KafkaJS, with the rights that `kafka-acls.sh --producer` and `--consumer` give, or fewer.

import test from 'ava'

import { committed } from '../apis/groups/group-requests.mjs'
import { startGuardedBroker } from '../apis/access/rig.mjs'
import { allow } from '../support/acls.mjs'
import { PASSWORDS } from '../support/sasl.mjs'
import { untilStable } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { consume, producerOf } from './kafkajs-client.mjs'

const as = ({ address }, username) => ({
  address,
  sasl: { mechanism: 'plain', username, password: PASSWORDS[username] },
})

const WRITE = allow('alice', 'WRITE', 'TOPIC', 't')

test('WRITE on a topic is enough to produce, and READ on it and a group to consume', async (t) => {
  const rig = await startGuardedBroker(t, ['t', 'other'])
  const read = allow('bob', 'READ', 'TOPIC', 't')
  await rig.setAcls(WRITE, read)
  const producer = await producerOf(t, as(rig, 'alice'), {
    idempotent: true,
    retry: { retries: 1 },
  })
  const messages = [{ value: 'hello', partition: 0 }]
  await producer.send({ topic: 't', messages })
  await t.throwsAsync(producer.send({ topic: 'other', messages }), {
    message: /Topic authorization failed/,
  })

  const readOne = () =>
    consume(rig.address, 't', ({ length }) => length > 0, { sasl: as(rig, 'bob').sasl })
  await t.throwsAsync(readOne(), {
    message: /Group authorization failed|Failed to find group coordinator/,
  })
  await rig.setAcls(read, allow('bob', 'READ', 'GROUP', 'readers'))
  t.deepEqual(
    (await readOne()).map(({ value }) => String(value)),
    ['hello'],
  )
  t.is(await committed(rig.admin, 'readers'), 1)
})

test('a transaction with offsets needs WRITE on its id, and READ on their group and topic', async (t) => {
  const rig = await startGuardedBroker(t, ['t', 'input'])
  await rig.setAcls(
    WRITE,
    allow('alice', 'WRITE', 'TRANSACTIONAL_ID', 'tx'),
    allow('alice', 'READ', 'GROUP', 'g'),
    allow('alice', 'READ', 'TOPIC', 'input'),
  )
  const producer = await producerOf(t, as(rig, 'alice'), {
    transactionalId: 'tx',
    idempotent: true,
    retry: { retries: 5 },
  })
  const transaction = await producer.transaction()
  await transaction.send({ topic: 't', messages: [{ value: 'hello', partition: 0 }] })
  const topics = [{ topic: 'input', partitions: [{ partition: 0, offset: '5' }] }]
  await transaction.sendOffsets({ consumerGroupId: 'g', topics })
  await transaction.commit()
  t.is((await untilStable(rig.admin, 't')).lastStableOffset, 2)
  const asked = { topics: [{ name: 'input', partitionIndexes: [0] }] }
  t.true(await until(async () => (await committed(rig.admin, 'g', asked)) === 5))
})
