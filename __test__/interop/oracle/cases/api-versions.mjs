import { ApiVersionsApi, DescribeClusterApi, MetadataApi } from '#dist/protocol/generated/apis.js'

import { encodeFrame } from '../../../support/client.mjs'
import { FEWER_APIS, ONE_FEATURE } from '../differences.mjs'

const SOFTWARE = { clientSoftwareName: 'oracle', clientSoftwareVersion: '1.0-b' }
const VERSION_POSITION = 6

export const api = ApiVersionsApi

export const cases = [
  {
    title: "lists Kafka's range of versions for every API that it lists",
    differences: [FEWER_APIS, ONE_FEATURE],
    run: (broker, version) => broker.ask(api, version, SOFTWARE),
  },
  {
    title: 'refuses a software name or version that is not a plain word',
    versions: '3+',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      for (const word of ['', 'two words', '-dash', 'dot.', 'under_score', 'größe']) {
        await broker.ask(api, version, { ...SOFTWARE, clientSoftwareName: word })
        await broker.ask(api, version, { ...SOFTWARE, clientSoftwareVersion: word })
      }
    },
  },
  {
    title: 'tells a client that expected another cluster or node to bootstrap again',
    versions: '5+',
    errors: ['INVALID_REQUEST', 'REBOOTSTRAP_REQUIRED'],
    differences: [FEWER_APIS, ONE_FEATURE],
    async run(broker, version) {
      const { clusterId } = await broker.client.send(DescribeClusterApi, 0)
      for (const expected of [
        { clusterId, nodeId: 1 },
        { clusterId, nodeId: 2 },
        { clusterId: 'another', nodeId: 1 },
        { clusterId },
        { nodeId: 1 },
      ]) {
        await broker.ask(api, version, { ...SOFTWARE, ...expected })
      }
    },
  },
  {
    title: 'answers a version that it does not know in the layout of version 0',
    versions: '0',
    errors: ['UNSUPPORTED_VERSION'],
    async run(broker) {
      for (const version of [api.maxVersion + 1, 0x7fff, -1]) {
        const frame = encodeFrame(api, api.maxVersion, SOFTWARE, { correlationId: -7 })
        frame.writeInt16BE(version, VERSION_POSITION)
        broker.client.socket.write(frame)
        await broker.note(api, 0, broker.client.expect(api, 0, -7))
        await broker.ask(MetadataApi, 1, { topics: [] })
      }
    },
  },
]
