// What the login suite expects of Klamm must be true of Kafka 4.4.

import { pbkdf2Sync } from 'node:crypto'
import { setTimeout as delay } from 'node:timers/promises'

import test from 'ava'

import { AlterUserScramCredentialsApi } from '#dist/protocol/generated/apis.js'
import { freePorts } from '#scripts/free-ports.js'

import { startOracle } from '../interop/oracle/brokers.mjs'
import { LISTENERS, loginSuite, suiteSettings } from '../security/sasl/login-suite.mjs'
import { talkTo } from '../security/sasl/talk.mjs'
import { ask } from '../support/ask.mjs'
import { PASSWORDS, Provider } from '../support/sasl.mjs'
import { sharedScratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const folder = sharedScratchFolder()
const provider = new Provider()
const addresses = {}
let kafka

test.before(async () => {
  const keysUrl = provider.publish(folder)
  process.env.JAVA_TOOL_OPTIONS = `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${keysUrl}`
  const ports = await freePorts(LISTENERS.length)
  for (const [at, name] of LISTENERS.entries()) addresses[name] = `127.0.0.1:${ports[at]}`
  const moreListeners = LISTENERS.map((name) => `${name}://${addresses[name]}`)
  kafka = await startOracle({ config: suiteSettings(keysUrl), moreListeners })
  addresses.PLAINTEXT = kafka.address

  const [salt, iterations] = [Buffer.from('salt'), 4096]
  for (const [at, bits] of [256, 512].entries()) {
    const upsertions = Object.entries(PASSWORDS).map(([name, password]) => {
      const saltedPassword = pbkdf2Sync(password, salt, iterations, bits / 8, `sha${bits}`)
      return { name, mechanism: at + 1, iterations, salt, saltedPassword }
    })
    await ask(kafka.address, AlterUserScramCredentialsApi, 0, { upsertions })
  }
})

test.after.always(() => kafka?.stop())

test.serial('Kafka comes to know the SCRAM users', async (t) => {
  const logIn = async () => (await talkTo(t, addresses.USUAL)).scram('SCRAM-SHA-512', 'bob')
  t.true(await until(async () => (await logIn()) === '', 100))
})

loginSuite(test.serial, () => ({ addresses, provider, letPass: delay }))
