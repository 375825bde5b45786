// The commands for a secured cluster against Kafka, and Kafka's tool for users against Klamm.
import { join } from 'node:path'
import test from 'ava'
import { STORE_PASSWORD } from '#scripts/certificates.js'
import { startKafka } from '#scripts/jvm/kafka.js'
import { runJava } from '#scripts/jvm/tools.js'
import { loginsSuite } from '../cli/suites/logins.mjs'
import { rightsSuite } from '../cli/suites/rights.mjs'
import { startSecured } from '../cli/suites/secured-rig.mjs'
import { toolAt } from '../interop/tools/tool.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { cliAt } from '../support/cli.mjs'
import { SCRAM_MODULE } from '../support/sasl.mjs'
import { sharedScratchFolder } from '../support/scratch-folder.mjs'

const folder = sharedScratchFolder()
let rig

test.before(async () => {
  rig = await startSecured(folder, startKafka)
})

test.after.always(() => rig?.broker.stop())

loginsSuite(test, () => rig)
rightsSuite(test, () => rig)

test.serial('a trust store that keytool made is read', async (t) => {
  const store = join(folder, 'trust.p12')
  const { code, stderr } = await runJava('sun.security.tools.keytool.Main', [
    ...'-importcert -noprompt -storetype PKCS12 -storepass'.split(' '),
    STORE_PASSWORD,
    '-keystore',
    store,
    '-file',
    rig.authority.certificate,
  ])
  t.is(code, 0, stderr)
  const settings = rig.file({
    'security.protocol': 'SSL',
    'ssl.truststore.location': store,
    'ssl.truststore.password': STORE_PASSWORD,
    'ssl.keystore.location': rig.root.pkcs12,
    'ssl.keystore.password': STORE_PASSWORD,
  })
  await rig.cli(t, 'mutual').ok(`acls list --command-config ${settings}`)
})

test.serial(
  "ConfigCommand, as Klamm's first user, adds, describes and deletes another",
  async (t) => {
    const { address } = await startTestBroker(t, {
      config: {
        listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
        'sasl.enabled.mechanisms': 'SCRAM-SHA-256,SCRAM-SHA-512',
        'klamm.initial.users': 'SCRAM-SHA-256=[name=admin,password=first]',
      },
    })
    const admin = rig.file({
      'security.protocol': 'SASL_PLAINTEXT',
      'sasl.mechanism': 'SCRAM-SHA-256',
      'sasl.jaas.config': `${SCRAM_MODULE} required username="admin" password="first";`,
    })
    const { run } = toolAt(t, 'org.apache.kafka.tools.ConfigCommand', address)
    const users = `--command-config ${admin} --entity-type users`
    const cli = cliAt(t, address, { inProcess: true })
    const asBob = `users list --sasl-user bob --sasl-mechanism SCRAM-SHA-512 --sasl-password-file ${rig.file('second')}`

    await run(
      `${users} --entity-name bob --alter --add-config SCRAM-SHA-512=[iterations=8192,password=second]`,
    )
    await cli.ok(asBob)
    t.regex(await run(`${users} --describe`), /'bob' are SCRAM-SHA-512=iterations=8192/)
    await run(`${users} --entity-name bob --alter --delete-config SCRAM-SHA-512`)
    await cli.fails(asBob, 7, /Check the user name/)
  },
)
