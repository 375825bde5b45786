// Brokers whose listeners differ. The handlers get the image of such a cluster directly.

import test from 'ava'

import { describeClusterHandler } from '#dist/apis/describe-cluster.js'
import { findCoordinatorHandler } from '#dist/apis/find-coordinator.js'
import { metadataHandler } from '#dist/apis/metadata.js'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import { assigned, Cluster, endpoint, registration } from '../controller/fixtures.mjs'

const cluster = new Cluster([2, 3])
cluster.send('registerBroker', registration(1, { endpoints: [endpoint(1), endpoint(1, 'TEXT')] }))
cluster.apply([{ type: 'controller', id: 2 }])
cluster.create(assigned('__consumer_offsets', [1, 2], [2, 1]))

const broker = { config: BrokerConfig.from({ 'node.id': '1' }), metadata: cluster }

function ask(handler, version, listenerName, request) {
  return new Promise((respond) => {
    void handler.handle(request, { version, connection: { listenerName }, respond }, broker)
  })
}

const metadata = (version, listener) => ask(metadataHandler, version, listener, { topics: null })
const hosts = ({ brokers }) => brokers.map(({ host }) => host).toSorted()

test('brokers that lack the listener are left out, the controller too', async (t) => {
  const described = (listener) => ask(describeClusterHandler, 2, listener, { endpointType: 1 })
  for (const answer of [await metadata(12, 'TEXT'), await described('TEXT')]) {
    t.deepEqual(hosts(answer), ['text-1.test'])
    t.is(answer.controllerId, 1)
  }
  for (const answer of [await metadata(12, 'PLAINTEXT'), await described('PLAINTEXT')]) {
    t.deepEqual(hosts(answer), ['plaintext-1.test', 'plaintext-2.test', 'plaintext-3.test'])
    t.is(answer.controllerId, 2)
  }
})

test('a leader that lacks the listener is reported as each version expects', async (t) => {
  const partitions = async (version) => (await metadata(version, 'TEXT')).topics[0].partitions
  t.like(await partitions(6), [
    { errorCode: ErrorCode.NONE, leaderId: 1, replicaNodes: [1, 2], offlineReplicas: [2] },
    { errorCode: ErrorCode.LISTENER_NOT_FOUND, leaderId: -1 },
  ])
  t.is((await partitions(5))[1].errorCode, ErrorCode.LEADER_NOT_AVAILABLE)
  const [old] = await partitions(0)
  t.is(old.errorCode, ErrorCode.REPLICA_NOT_AVAILABLE)
  t.deepEqual([old.replicaNodes, old.isrNodes], [[1], [1]])
})

test("a group's coordinator is its partition's leader, on the client's listener", async (t) => {
  // 'b' hashes to partition 0 of two, and 'a' to partition 1.
  const request = { keyType: 0, key: '', coordinatorKeys: ['b', 'a'] }
  t.like((await ask(findCoordinatorHandler, 4, 'PLAINTEXT', request)).coordinators, [
    { nodeId: 1, host: 'plaintext-1.test' },
    { nodeId: 2, host: 'plaintext-2.test' },
  ])
  t.like((await ask(findCoordinatorHandler, 4, 'TEXT', request)).coordinators, [
    { nodeId: 1, host: 'text-1.test' },
    { nodeId: -1, host: '', errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE },
  ])
})
