import { UnregisterBrokerApi } from '#dist/protocol/generated/apis.js'

export const api = UnregisterBrokerApi

export const cases = [
  {
    title: 'refuses a broker that is not registered',
    errors: ['BROKER_ID_NOT_REGISTERED'],
    async run(broker, version) {
      for (const brokerId of [2, -1]) await broker.ask(api, version, { brokerId })
    },
  },
]
