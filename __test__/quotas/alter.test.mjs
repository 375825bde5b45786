import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { alterClientQuotas, MAX_QUOTA_ENTITIES } from '#dist/controller/quotas.js'
import { applyBatch } from '#dist/controller/state-machine.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { errorName } from '#dist/protocol/errors.js'
import { alteration } from '../support/quotas.mjs'

const RATE = { producer_byte_rate: 1 }
const EMPTY = MetadataImage.empty('cluster')

const alter = (image, ...entries) => alterClientQuotas(image, { entries, validateOnly: false })

test('what would not be enforced is refused with its cause, and not stored', (t) => {
  const refusals = [
    [{ user: 'a' }, { ...RATE, controller_mutation_rate: 1 }, /does not enforce controller_mut/],
    [{ ip: null }, { connection_creation_rate: 1 }, /no quotas by ip.*max\.connections\.per\.ip/],
    [{ user: 'a' }, { request_percentage: Number.NaN }, /finite/],
    [{ user: 'ä'.repeat(513) }, RATE, /at most 1024 bytes/],
  ]
  for (const [entity, quotas, cause] of refusals) {
    const { records, response } = alter(EMPTY, alteration(entity, quotas))
    t.deepEqual(records, [])
    t.is(errorName(response.entries[0].errorCode), 'INVALID_REQUEST')
    t.regex(response.entries[0].errorMessage, cause)
  }
})

test('an entity that comes twice changes nothing, and neither does what is so already', (t) => {
  const entry = alteration({ user: 'a', 'client-id': null }, RATE)
  t.deepEqual(alter(EMPTY, entry, { ...entry, entity: entry.entity.toReversed() }).records, [])
  t.deepEqual(alter(applyBatch(EMPTY, alter(EMPTY, entry).records), entry).records, [])
})

test('at the limit of entities, only a new one is refused, until one is removed', (t) => {
  const records = Array.from({ length: MAX_QUOTA_ENTITIES }, (_, index) => ({
    type: 'clientQuotas',
    entity: { user: `u${index}` },
    quotas: RATE,
  }))
  const { response } = alter(
    applyBatch(EMPTY, records),
    alteration({ user: 'new 1' }, RATE),
    alteration({ user: 'u0' }, { consumer_byte_rate: 1 }),
    alteration({ user: 'u1' }, { producer_byte_rate: null }),
    alteration({ user: 'new 2' }, RATE),
    alteration({ user: 'new 3' }, RATE),
  )
  t.deepEqual(
    response.entries.map(({ errorCode }) => errorName(errorCode)),
    ['POLICY_VIOLATION', 'NONE', 'NONE', 'NONE', 'POLICY_VIOLATION'],
  )
})

test('a quota callback class stops the start', (t) => {
  t.throws(() => BrokerConfig.from({ 'client.quota.callback.class': 'com.example.Quotas' }), {
    message: /client\.quota\.callback\.class asks for/,
  })
})
