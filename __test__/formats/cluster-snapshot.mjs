// A snapshot of the test kit, which holds the whole data folder of a cluster in one process.

import { startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { plainFilesIn, writeFiles } from './fixtures.mjs'

export const CLUSTER_SNAPSHOT = 'cluster-snapshot'

const RECORD = { partition: 1, key: 'key', value: 'value', headers: { name: 'text' }, timestamp: 1 }

export async function recordClusterSnapshot(scope) {
  const topics = { kept: { partitions: 2, config: { 'retention.ms': -1 } } }
  const cluster = await startEmbeddedCluster(scope, { brokers: 2, topics })
  await cluster.write('kept', [RECORD])
  const folder = scratchFolder(scope)
  await cluster.snapshot(folder)
  return { facts: {}, files: plainFilesIn(folder) }
}

export async function checkClusterSnapshot(t, { files }) {
  const snapshot = scratchFolder(t)
  writeFiles(snapshot, files)
  const cluster = await startEmbeddedCluster(t, { brokers: 2, snapshot })
  for (const id of [1, 2]) {
    await cluster.moveLeader('kept', 1, id)
    t.deepEqual(await cluster.read('kept'), [{ ...RECORD, offset: 0 }])
  }
}
