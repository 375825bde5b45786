import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import { DescribeClusterApi, MetadataApi } from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'

test('every version describes the cluster that Metadata does', async (t) => {
  const broker = await startTestBroker(t, { config: { 'node.id': '7' } })
  const client = await broker.connect()
  const [{ host, port }] = broker.server.endpoints
  const { clusterId } = await client.send(MetadataApi, 12, { topics: [] })
  t.regex(clusterId, /^[\w-]{22}$/)
  const { minVersion, maxVersion } = DescribeClusterApi
  for (let version = minVersion; version <= maxVersion; version++) {
    const request = { includeClusterAuthorizedOperations: true }
    t.like(await client.send(DescribeClusterApi, version, request), {
      errorCode: ErrorCode.NONE,
      clusterId,
      controllerId: 7,
      brokers: [{ brokerId: 7, host, port, rack: null, isFenced: false }],
      clusterAuthorizedOperations: 8096,
    })
  }
})

test('a request for another kind of endpoint is refused', async (t) => {
  const client = await (await startTestBroker(t)).connect()
  const ask = (endpointType) => client.send(DescribeClusterApi, 1, { endpointType })
  t.is((await ask(2)).errorCode, ErrorCode.MISMATCHED_ENDPOINT_TYPE)
  t.is((await ask(3)).errorCode, ErrorCode.UNSUPPORTED_ENDPOINT_TYPE)
})
