// A Kafka and a Klamm with an authorizer. Each has two listeners: at `address` a client is a super
// user without logging in, and at `saslAddress` it logs in as one of users.mjs.

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { SaslAuthenticateApi, SaslHandshakeApi } from '#dist/protocol/generated/apis.js'
import { freePorts } from '#scripts/jvm/server-process.js'
import { QUICK_START_FLAGS } from '#scripts/jvm/tools.js'

import { ANONYMOUS_IS_SUPER } from '../../../support/acls.mjs'
import { startKlamm, startOracle } from '../brokers.mjs'
import { PASSWORD, USERS } from './users.mjs'

const PLAIN_MODULE = 'org.apache.kafka.common.security.plain.PlainLoginModule'
const PASSWORDS = USERS.map((user) => `"user_${user}"="${PASSWORD}"`).join(' ')

const CONFIG = {
  ...ANONYMOUS_IS_SUPER,
  'inter.broker.listener.name': 'PLAINTEXT',
  'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,USERS:SASL_PLAINTEXT',
  'sasl.enabled.mechanisms': 'PLAIN',
  'listener.name.users.plain.sasl.jaas.config': `${PLAIN_MODULE} required ${PASSWORDS};`,
  'connection.failed.authentication.delay.ms': 0,
  // The members of world.mjs send no heartbeats.
  'group.consumer.session.timeout.ms': 900_000,
  'group.consumer.max.session.timeout.ms': 900_000,
}

const startSecuredOracle = () => startSecured(startOracle, { jvmFlags: QUICK_START_FLAGS })
const startSecuredKlamm = () => startSecured(startKlamm)

async function startSecured(start, options) {
  const saslAddress = `127.0.0.1:${(await freePorts(1))[0]}`
  const broker = await start({
    ...options,
    config: CONFIG,
    moreListeners: [`USERS://${saslAddress}`],
  })
  return { ...broker, saslAddress }
}

/** Runs both for the tests of a file. Gives a function for `{ kafka, klamm }`. */
export function shareSecuredBrokers(test) {
  const brokers = {}
  test.before(async () => {
    brokers.klamm = await startSecuredKlamm()
    brokers.kafka = await startSecuredOracle()
  })
  test.after.always(() => Promise.all(Object.values(brokers).map((broker) => broker.stop())))
  return () => brokers
}

/** Gives the client back. */
export async function logIn(client, user) {
  await client.send(SaslHandshakeApi, 1, { mechanism: 'PLAIN' })
  const authBytes = Buffer.from(`\0${user}\0${PASSWORD}`)
  const { errorCode } = await client.send(SaslAuthenticateApi, 2, { authBytes })
  assert.equal(errorName(errorCode), 'NONE')
  return client
}
