import { join } from 'node:path'
import test from 'ava'
import { formatByteRate, parseByteRate } from '#dist/cli/quotas/rates.js'
import { startTestBroker, TestBroker } from '../support/broker.mjs'
import { cliAt } from '../support/cli.mjs'
import { Provider, saslSettings } from '../support/sasl.mjs'
import { sharedScratchFolder } from '../support/scratch-folder.mjs'
import { loginsSuite } from './suites/logins.mjs'
import { rightsSuite } from './suites/rights.mjs'
import { startSecured } from './suites/secured-rig.mjs'

const folder = sharedScratchFolder()
let rig

test.before(async () => {
  rig = await startSecured(folder, async ({ config, moreListeners }) => {
    const listeners = ['PLAINTEXT://127.0.0.1:0', ...moreListeners].join()
    const broker = new TestBroker(join(folder, 'data'), { config: { ...config, listeners } })
    await broker.start()
    return broker
  })
})

test.after.always(() => rig?.broker.stop())

loginsSuite(test, () => rig)
rightsSuite(test, () => rig)

test.serial(
  'a certificate for another host is refused, unless the file says not to look',
  async (t) => {
    const { authority, file } = rig
    const identity = authority.issue('stranger', { altNames: ['DNS:elsewhere.test'] })
    const config = { listeners: 'SSL://127.0.0.1:0', ...authority.settings(identity) }
    const cli = cliAt(t, (await startTestBroker(t, { config })).address, { inProcess: true })
    const tls = `--tls-ca ${authority.certificate}`
    await cli.fails(`topics list ${tls}`, 3, /is for "DNS:elsewhere.test", not for "127.0.0.1"/)
    const blind = `--command-config ${file({ 'ssl.endpoint.identification.algorithm': '' })}`
    await cli.ok(`topics list ${tls} ${blind}`)
    await cli.fails(`acls list ${tls} ${blind}`, 1, /no authorizer.*authorizer\.class\.name/)
  },
)

test.serial('a token comes from a file that a flag or a setting names', async (t) => {
  const provider = new Provider()
  const config = {
    listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
    ...saslSettings(['SASL_PLAINTEXT'], provider.publish(folder)),
  }
  const cli = cliAt(t, (await startTestBroker(t, { config })).address, { inProcess: true })
  const [good, expired] = [{}, { iat: 1, exp: 2 }].map((claims) => rig.file(provider.token(claims)))
  const command = 'topics list --sasl-mechanism OAUTHBEARER'
  await cli.ok(`${command} --sasl-password-file ${good}`)
  await cli.fails(`${command} --sasl-password-file ${expired}`, 7, /token/)
  const settings = rig.file({ 'sasl.oauthbearer.token.endpoint.url': `file:${good}` })
  await cli.ok(`${command} --command-config ${settings}`)
})

test('a rate reads back as it is shown, and an unclear one is refused', (t) => {
  for (const text of ['1 B/s', '500 kB/s', '1 KiB/s', '1.5 MiB/s', '10 MB/s', '1234567 B/s']) {
    t.is(formatByteRate(parseByteRate(text)), text)
  }
  t.is(parseByteRate('10mb'), 10_000_000)
  for (const text of ['10M', '10Mb', '10Mbit', '0', '-1', '1,5MB', '', '9999999TB']) {
    t.throws(() => parseByteRate(text), { message: /bytes a second/ }, text)
  }
})
