import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { MetadataApi } from '#dist/protocol/generated/apis.js'
import { ask, produceOne } from '../support/ask.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const LIST_MODULES = `process.on('SIGUSR2', () => console.log(JSON.stringify(Object.keys(require.cache))))`

const NOT_NEEDED = [
  /dist\/apis\/(admin|groups|transactions)\/(?!index)/,
  /dist\/cli\/\w+\//,
  /dist\/client\//,
  /dist\/controller\/runtime\/(?!channel-api)/,
  /dist\/groups\/(?!runtime\/(group-coordinator|settings)|member-budget|limits)/,
  /dist\/replication\/follower\/(?!replica-fetchers)/,
  /dist\/replication\/leader\/follower-/,
  /dist\/transactions\/(?!runtime\/(?!marker-(channel|queue|shares)))/,
  /dist\/coordinator\/(?!coordinator)/,
  /zookeeper|dot-properties|prom-client/,
]

test("a lone node's first acknowledgement waits for no code of clusters, groups or tools", async (t) => {
  const cwd = scratchFolder(t)
  writeFileSync(join(cwd, 'list.cjs'), LIST_MODULES)
  const klamm = spawnKlamm(t, ['start', '--port', '0'], { cwd, nodeArgs: ['-r', './list.cjs'] })
  const [address] = (await klamm.ready()).bootstrapServers
  await ask(address, MetadataApi, 12, { topics: [{ name: 't' }], allowAutoTopicCreation: true })
  await until(async () => (await produceOne(address, 't')).errorCode === 0)
  klamm.child.kill('SIGUSR2')
  const modules = JSON.parse(await klamm.line(/^\[/))
  t.true(modules.some((path) => path.endsWith('dist/apis/produce.js')))
  t.deepEqual(
    modules.filter((path) => NOT_NEEDED.some((pattern) => pattern.test(path))),
    [],
  )
})
