import { DescribeClusterApi, MetadataApi } from '#dist/protocol/generated/apis.js'

export const api = DescribeClusterApi

export const cases = [
  {
    title: 'describes the cluster that Metadata describes',
    async run(broker, version) {
      await broker.ask(api, version, {})
      await broker.ask(api, version, { includeFencedBrokers: true })
      await broker.ask(MetadataApi, 12, { topics: [] })
    },
  },
  {
    title: 'lists the authorised operations on request',
    run: (broker, version) =>
      broker.ask(api, version, { includeClusterAuthorizedOperations: true }),
  },
  {
    title: 'refuses to describe endpoints other than brokers',
    versions: '1+',
    errors: ['MISMATCHED_ENDPOINT_TYPE', 'UNSUPPORTED_ENDPOINT_TYPE'],
    async run(broker, version) {
      for (const endpointType of [0, 2, 3, -1]) await broker.ask(api, version, { endpointType })
    },
  },
]
