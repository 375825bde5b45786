import { AlterClientQuotasApi } from '#dist/protocol/generated/apis.js'

import { alteration } from '../../../../support/quotas.mjs'
import { showQuotas } from './steps.mjs'

export const api = AlterClientQuotasApi

const REFUSED_QUOTAS = {
  name: 'Quotas that are refused',
  adapt({ answer }) {
    for (const entry of answer.entries) entry.errorCode = 'INVALID_REQUEST'
  },
}

const alter = (broker, version, ...entries) => broker.ask(api, version, { entries })

export const cases = [
  {
    title: 'sets, changes and removes quotas',
    async run(broker, version) {
      const entity = { user: broker.name('alice'), 'client-id': null }
      const steps = [
        { producer_byte_rate: 1024, request_percentage: 12.5 },
        { producer_byte_rate: 2 ** 63, consumer_byte_rate: 1, request_percentage: null },
        { unheard_of: null, controller_mutation_rate: null },
        {},
        { producer_byte_rate: null, consumer_byte_rate: null },
      ]
      for (const quotas of steps) {
        await alter(broker, version, alteration(entity, quotas))
        await showQuotas(broker, entity)
      }
    },
  },
  {
    title: 'stores nothing when it only validates',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const [good, bad] = [{ user: broker.name('good') }, { user: broker.name('bad') }]
      const entries = [
        alteration(good, { producer_byte_rate: 1 }),
        alteration(bad, { producer_byte_rate: 0 }),
      ]
      await broker.ask(api, version, { entries, validateOnly: true })
      await showQuotas(broker, good)
    },
  },
  {
    title: 'refuses all changes of an entity with a bad one, and makes the others',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const faults = [
        { producer_byte_rate: 0 },
        { producer_byte_rate: -1 },
        { producer_byte_rate: 1.5 },
        { producer_byte_rate: 1e19 },
        { producer_byte_rate: Infinity },
        { request_percentage: 0 },
        { request_percentage: Number.NaN },
        { request_percentage: Infinity },
        { connection_creation_rate: 5 },
        { constructor: 5 },
        { '': 5 },
        {},
      ]
      const entities = faults.map((_, index) => ({ 'client-id': broker.name(`app${index}`) }))
      const entries = faults.map((fault, index) =>
        alteration(entities[index], { consumer_byte_rate: 7, ...fault }),
      )
      await alter(broker, version, ...entries)
      for (const entity of [entities[0], entities.at(-1)]) await showQuotas(broker, entity)
    },
  },
  {
    title: 'refuses entities that are empty, unknown or of an address and a user',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const user = broker.name('alice')
      const entities = [{}, { user: '' }, { user, 'client-id': '' }, { group: user }]
      entities.push({ user, ip: '127.0.0.1' }, { ip: '127.0.0.1' })
      const entries = entities.map((entity) => alteration(entity, { producer_byte_rate: 1 }))
      await alter(broker, version, ...entries)
      await alter(broker, version)
    },
  },
  {
    title: 'refuses an entity or a key that comes twice, and takes the last name of a type',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) =>
        alteration({ user: broker.name(name) }, { producer_byte_rate: 1 }),
      )
      await alter(broker, version, a, a)
      await alter(broker, version, { ...b, ops: [...b.ops, ...b.ops] })
      await showQuotas(broker, { user: broker.name('b') })
      await alter(broker, version, { ...c, entity: [...c.entity, ...d.entity] })
      await showQuotas(broker, { user: broker.name('d') })
    },
  },
  {
    title: 'refuses the quotas that it would not enforce',
    differences: [REFUSED_QUOTAS],
    async run(broker, version) {
      const entries = [
        alteration({ user: broker.name('a') }, { controller_mutation_rate: 5 }),
        alteration({ ip: '127.0.0.1' }, { connection_creation_rate: 5 }),
      ]
      await broker.ask(api, version, { entries, validateOnly: true })
    },
  },
]
