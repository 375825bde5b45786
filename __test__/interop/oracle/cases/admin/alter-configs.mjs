import { AlterConfigsApi } from '#dist/protocol/generated/apis.js'

import { alterWith, configs, KEYS, sharedCases } from './alter-cases.mjs'
import { BROKER, resource, showSettings, TOPIC } from './steps.mjs'

export const api = AlterConfigsApi

const alter = alterWith(api)

export const cases = [
  ...sharedCases(api),
  {
    title: 'resets every setting of a topic when given none',
    async run(broker, version) {
      const { name } = await broker.createTopic({ configs })
      await alter(broker, version, [resource(TOPIC, name)])
      await showSettings(broker, TOPIC, name, KEYS)
    },
  },
  {
    title: "replaces a broker's defaults for topics",
    // The versions of a case run at once, and there is one broker.
    versions: '2',
    async run(broker, version) {
      const edits = [
        ['compression.lz4.level', '3'],
        ['compression.zstd.level', '5'],
      ]
      for (const some of [edits, edits.slice(1), []]) {
        await alter(broker, version, [resource(BROKER, '1', ...some)])
        await showSettings(
          broker,
          BROKER,
          '1',
          edits.map(([name]) => name),
        )
      }
    },
  },
]
