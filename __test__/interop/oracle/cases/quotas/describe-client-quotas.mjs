import { DescribeClientQuotasApi } from '#dist/protocol/generated/apis.js'

import { filterFor } from '../../../../support/quotas.mjs'
import { giveQuotas } from './steps.mjs'

export const api = DescribeClientQuotasApi

const any = (entityType) => ({ entityType, matchType: 2, match: null })

export const cases = [
  {
    title: 'finds entities by name, as the default and by type, strictly or not',
    async run(broker, version) {
      const [user, app] = [broker.name('alice'), broker.name('app')]
      const entities = [
        { user },
        { user, 'client-id': app },
        { user, 'client-id': null },
        { user, 'client-id': '<default>' },
        { user: null, 'client-id': app },
        { 'client-id': app },
      ]
      for (const [index, entity] of entities.entries()) {
        await giveQuotas(broker, entity, { producer_byte_rate: index + 1, request_percentage: 0.5 })
      }
      const filters = [
        ...entities.map(filterFor),
        [...filterFor({ user }), any('client-id')],
        [any('user'), ...filterFor({ 'client-id': app })],
        filterFor({ user: '' }),
        [any('ip')],
      ]
      for (const components of filters) {
        for (const strict of [false, true]) await broker.ask(api, version, { components, strict })
      }
      await broker.ask(api, version, { components: [], strict: true })
    },
  },
  {
    title: 'refuses a filter that makes no sense',
    errors: ['INVALID_REQUEST', 'UNSUPPORTED_VERSION'],
    async run(broker, version) {
      const filters = [
        [any('')],
        [any('group')],
        [any('user'), any('user')],
        [any('ip'), any('client-id')],
        [{ entityType: 'user', matchType: 0, match: null }],
        [{ entityType: 'user', matchType: 1, match: 'alice' }],
        [{ entityType: 'user', matchType: 2, match: 'alice' }],
        [{ entityType: 'user', matchType: 3, match: null }],
      ]
      for (const components of filters) await broker.ask(api, version, { components })
    },
  },
]
