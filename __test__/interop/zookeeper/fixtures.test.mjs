import { join } from 'node:path'

import test from 'ava'

import { restoreStore } from '#dist/server/restore-store.js'
import { BrokerConfig } from '#dist/config/broker-config.js'

import { checkFixture } from '../../formats/check.mjs'
import { fixturesOf, loadFixture, writeFiles } from '../../formats/fixtures.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { newPath, shareZooKeeper } from './rig.mjs'

shareZooKeeper(test)

for (const name of fixturesOf('zookeeper')) {
  test(`all that is stored in ${name} is served`, async (t) => {
    const [fixture, path] = [loadFixture(name), newPath(t)]
    const nodes = Object.entries(fixture.nodes)
    await path.write(nodes.map(([node, data]) => ({ type: 'create', path: node, data })))
    await checkFixture(t, fixture, { 'zookeeper.connect': path.connect })
  })
}

// A member that is killed may not have written its last snapshot.
for (const name of fixturesOf('zookeeper').filter((each) => each.endsWith('stopped'))) {
  test(`an empty ZooKeeper is restored from the snapshot in ${name}`, async (t) => {
    const [fixture, { connect }, folder] = [loadFixture(name), newPath(t), scratchFolder(t)]
    writeFiles(folder, fixture.files)
    const settings = { 'zookeeper.connect': connect }
    await restoreStore({
      zookeeperConnect: connect,
      sources: [join(folder, 'metadata.snapshot')],
      config: BrokerConfig.from(settings),
    })
    await checkFixture(t, fixture, settings)
  })
}
