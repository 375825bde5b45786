// Adds this release's fixtures. It needs Java and Maven, for ZooKeeper.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

import { newPath, ownZooKeeper } from '../interop/zookeeper/rig.mjs'
import { CLUSTER_SNAPSHOT, recordClusterSnapshot } from './cluster-snapshot.mjs'
import { FIXTURES, saveFixture } from './fixtures.mjs'
import { recordFixtures } from './record.mjs'

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))
if (existsSync(join(FIXTURES, version))) {
  console.error(
    `Release ${version} has its fixtures. Raise the version in package.json or, if ${version} was never published, delete ${join(FIXTURES, version)}.`,
  )
  process.exit(1)
}

const teardowns = []
const scope = { teardown: (step) => teardowns.unshift(step) }
try {
  const embedded = await recordFixtures(scope)
  const zookeeper = await recordFixtures(scope, newPath(scope, await ownZooKeeper(scope)))
  for (const [store, fixtures] of Object.entries({ embedded, zookeeper })) {
    for (const [ending, fixture] of Object.entries(fixtures)) {
      saveFixture(`${version}/${store}-${ending}`, fixture)
    }
  }
  saveFixture(`${version}/${CLUSTER_SNAPSHOT}`, await recordClusterSnapshot(scope))
} finally {
  for (const step of teardowns) await step()
}
