// What all commands share, shown on one of them.
import test from 'ava'
import { didYouMean } from '#dist/logging/did-you-mean.js'
import { StoreError } from '#dist/native/metadata-store.js'
import { startTestBroker } from '../support/broker.mjs'
import { cliAt } from '../support/cli.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { startFakeServer } from '../support/fake-server.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { reservePorts } from '../support/ports.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const serverThat = async (t, react) => (await startFakeServer(t, react)).address

const refusing = async (t) => `127.0.0.1:${await reservePorts(t, 1)}`

test('addresses that refuse, are silent or are not Kafka get one line together', async (t) => {
  const addresses = [
    await refusing(t),
    await serverThat(t, () => {}),
    await serverThat(t, (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n\r\n')),
  ]
  const eachCause = /(?=.*ECONNREFUSED)(?=.*nothing came)(?=.*Kafka listener).*--bootstrap-server/
  await cliAt(t, addresses.join()).fails('cluster describe', 3, eachCause)
})

test('one address that answers is enough', async (t) => {
  const { address } = await startTestBroker(t)
  await cliAt(t, `${await serverThat(t, () => {})},${address}`).ok('cluster health')
})

test('a cluster whose metadata store is down is not healthy', async (t) => {
  const { address, server } = (await startTestCluster(t, { brokers: 1 })).broker(1)
  server.store.read = () => Promise.reject(new StoreError('unavailable', 'The store is down'))
  const { code, stdout } = await cliAt(t, address).run('cluster health')
  t.is(code, 5)
  t.regex(stdout, /metadata store/)
})

test('a group is not waited for when its offsets topic cannot be made', async (t) => {
  const config = { 'offsets.topic.replication.factor': 3 }
  const { address } = await startTestBroker(t, { topics: { t: {} }, config })
  await cliAt(t, address).fails('consume t --group g', 1, /cannot create __consumer_offsets/)
})

test('a name that no topic can have counts as a missing topic', async (t) => {
  const { address } = await startTestBroker(t)
  await cliAt(t, address).fails('consume a/b', 4, /no topic "a\/b"/)
})

test('a signal ends a command that waits for a broker', async (t) => {
  const klamm = cliAt(t, await serverThat(t, () => klamm.child.kill('SIGINT'))).spawn(
    'cluster health --wait 600',
  )
  t.like(await klamm.ended, { code: 130, stderr: 'klamm: Interrupted.\n' })
})

test('a wrong advertised address is named as such', async (t) => {
  const [bound, advertised] = [await refusing(t), await refusing(t)]
  const config = {
    listeners: `PLAINTEXT://${bound}`,
    'advertised.listeners': `PLAINTEXT://${advertised}`,
  }
  await startTestBroker(t, { config })
  const { code, stdout } = await cliAt(t, bound).run('cluster health')
  t.is(code, 5)
  t.regex(stdout, new RegExp(`Broker 1 is unreachable.*${advertised}.*advertised.listeners`))
})

test("a broker's text is escaped in tables and in JSON, and a closed pipe is no error", async (t) => {
  const rack = 'a\x1b[2J\x9b\x7f\u202eb'
  const cli = cliAt(t, (await startTestBroker(t, { config: { 'broker.rack': rack } })).address)
  const [text, json] = [await cli.ok('cluster describe'), await cli.ok('cluster describe --json')]
  for (const output of [text, json]) t.notRegex(output.replaceAll('\n', ''), /[\p{Cc}\u202e]/u)
  t.is(JSON.parse(json).brokers[0].rack, rack)

  const piped = cli.spawn('cluster describe')
  piped.child.stdout.destroy()
  t.like(await piped.ended, { code: 0, stderr: '' })
})

test('a mistake in the command is told before any broker is asked', async (t) => {
  const cli = cliAt(t, await refusing(t))
  await cli.fails('--json cluster health', 2, /Flags come after the command/)
  await cli.fails('cluster helth', 2, /Did you mean health/)
  await cli.fails('cluster reassign --dryrun', 2, /Did you mean --dry-run/)
  await cli.fails('cluster reassign --list --drain 1', 2, /Give one of/)
  await cli.fails('cluster reassign --replicas 1', 2, /needs --topic and --partition/)
  await cli.fails('cluster elect-leaders --partition 1', 2, /needs one --topic/)
  await cli.fails('cluster reassign absent.json', 2, /"absent.json": ENOENT/)
})

test('a mistyped command is not taken for a file to start from', async (t) => {
  const { code, stderr } = await spawnKlamm(t, ['clustr'], { cwd: scratchFolder(t) }).ended
  t.is(code, 2)
  t.regex(stderr, /^klamm: unknown command 'clustr'.*Did you mean cluster\?\)\n$/)
  const tooLongForAFile = await spawnKlamm(t, ['x'.repeat(300)], { cwd: scratchFolder(t) }).ended
  t.regex(tooLongForAFile.stderr, /^klamm: unknown command 'x+'\n$/)
})

test('only a near name is offered, and the nearest', (t) => {
  t.is(didYouMean('ordrs', ['order', 'orders', 'borders']), ' Did you mean "orders"?')
  t.is(didYouMean('ORDERS', ['orders']), ' Did you mean "orders"?')
  t.is(didYouMean('ab', ['cd', 'payments']), '')
})
