import { readFileSync } from 'node:fs'

import test from 'ava'

import { ChannelApi } from '#dist/controller/runtime/channel-api.js'
import { encodeReply } from '#dist/controller/runtime/envelope.js'
import { SNAPSHOT_VERSION } from '#dist/embed/kit/snapshot.js'
import { seal } from '#dist/native/sealed-value.js'
import { CONSOLE_API_VERSION } from '#dist/protocol/console-apis.js'

import { checkFixture } from './check.mjs'
import { CLUSTER_SNAPSHOT } from './cluster-snapshot.mjs'
import { loadFixture, releases } from './fixtures.mjs'
import { recordFixtures } from './record.mjs'
import { sealedVersion, versionsIn } from './versions.mjs'

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

/** The first two columns of the table under a heading of the manual's page. */
function listedUnder(heading) {
  const section = read('docs/formats.md')
    .split(/^## /m)
    .find((it) => it.startsWith(`${heading}\n`))
  const rows = section.matchAll(/^\| ([^|]+) \| ([\d, ]+) \|/gm)
  return Object.fromEntries(Array.from(rows, ([, name, version]) => [name, version]))
}

const STORED = {
  ...listedUnder('The data folder'),
  ...listedUnder('Metadata'),
  ...listedUnder("The coordinators' records"),
}

test.serial('the manual lists the version of everything that a broker stores today', async (t) => {
  const { stopped } = await recordFixtures(t)
  t.deepEqual({ ...versionsIn(stopped.files), 'Sealed value': sealedVersion(seal('', '')) }, STORED)
  // So the next release's fixtures will pass when they are made.
  await checkFixture(t, stopped)
})

test('the newest fixtures have the listed versions: after a change, run `npm run make:fixture`', (t) => {
  t.deepEqual(versionsIn(loadFixture(`${releases().at(-1)}/zookeeper-stopped`).files), STORED)
})

test("the manual and the newest fixture have the version of the test kit's snapshots", (t) => {
  const { files } = loadFixture(`${releases().at(-1)}/${CLUSTER_SNAPSHOT}`)
  t.is(JSON.parse(files['klamm-snapshot.json']).version, SNAPSHOT_VERSION)
  t.deepEqual(listedUnder('The test kit'), { Snapshot: `${SNAPSHOT_VERSION}` })
})

test('the manual lists the versions in which brokers speak to each other', (t) => {
  const constantIn = (path) => /^const \w*VERSION = (\d+)$/m.exec(read(`ts/${path}`))[1]
  t.deepEqual(listedUnder('Between brokers'), {
    'Controller message': `${JSON.parse(encodeReply({ ok: true, offset: 0 })).version}`,
    'BrokerFigures, AwaitedMembers': `${CONSOLE_API_VERSION}`,
    'Controller frame': `${ChannelApi.maxVersion}`,
    Fetch: constantIn('replication/follower/replica-fetcher.ts'),
    ListOffsets: constantIn('server/scrape/high-watermarks.ts'),
    AddPartitionsToTxn: constantIn('transactions/runtime/remote-verifications.ts'),
    WriteTxnMarkers: constantIn('transactions/runtime/marker-queue.ts'),
    'SaslHandshake, SaslAuthenticate': constantIn('security/sasl/client.ts'),
  })
})
