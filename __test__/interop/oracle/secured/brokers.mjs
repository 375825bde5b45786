// A Kafka and a Klamm with an authorizer. Each has two listeners: at `address` a client is a super
// user without logging in, and at `saslAddress` it logs in as one of users.mjs.

import { freePorts } from '#scripts/free-ports.js'

import { ANONYMOUS_IS_SUPER } from '../../../support/acls.mjs'
import { logInPlain } from '../../../support/plain-login.mjs'
import { PLAIN_MODULE } from '../../../support/sasl.mjs'
import { startKlamm, startOracle } from '../brokers.mjs'
import { PASSWORD, USERS } from './users.mjs'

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

async function startSecured(start) {
  const saslAddress = `127.0.0.1:${(await freePorts(1))[0]}`
  const broker = await start({
    config: CONFIG,
    moreListeners: [`USERS://${saslAddress}`],
  })
  return { ...broker, saslAddress }
}

/** Runs both for the tests of a file. Gives a function for `{ kafka, klamm }`. */
export function shareSecuredBrokers(test) {
  const brokers = {}
  test.before(async () => {
    brokers.klamm = await startSecured(startKlamm)
    brokers.kafka = await startSecured(startOracle)
  })
  test.after.always(() => Promise.all(Object.values(brokers).map((broker) => broker.stop())))
  return () => brokers
}

/** Gives the client back. */
export const logIn = (client, user) => logInPlain(client, user, PASSWORD)
