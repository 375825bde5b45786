import test from 'ava'

import { checkFixture } from './check.mjs'
import { checkClusterSnapshot, CLUSTER_SNAPSHOT } from './cluster-snapshot.mjs'
import { fixturesOf, loadFixture, releases } from './fixtures.mjs'

for (const name of fixturesOf('embedded')) {
  test(`all that is stored in ${name} is served`, async (t) => {
    const { logs } = await checkFixture(t, loadFixture(name))
    t.deepEqual(
      logs.filter(({ level }) => level === 'error'),
      [],
    )
  })
}

for (const name of releases().map((release) => `${release}/${CLUSTER_SNAPSHOT}`)) {
  test(`a cluster starts from ${name}`, (t) => checkClusterSnapshot(t, loadFixture(name)))
}
