// A broker with ACLs. Its plaintext listener is a super user's, and the other asks for a login.

import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { aclFilter, ANONYMOUS_IS_SUPER, createAcls } from '../../support/acls.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { logInPlain } from '../../support/plain-login.mjs'
import { PASSWORDS, PLAIN_MODULE } from '../../support/sasl.mjs'

const LOGINS = Object.entries(PASSWORDS)
  .map(([user, word]) => `user_${user}="${word}"`)
  .join(' ')

export const GUARDED_SETTINGS = {
  ...ANONYMOUS_IS_SUPER,
  listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
  'sasl.enabled.mechanisms': 'PLAIN',
  'connection.failed.authentication.delay.ms': 0,
  'listener.name.sasl_plaintext.plain.sasl.jaas.config': `${PLAIN_MODULE} required username="alice" password="${PASSWORDS.alice}" ${LOGINS};`,
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
}

const loginAddressOf = (broker) => `127.0.0.1:${broker.server.endpoints[1].port}`

export async function logIn(broker, user) {
  return logInPlain(await broker.connect(loginAddressOf(broker)), user)
}

export async function startGuardedBroker(t, topics, config) {
  const broker = await startTestBroker(t, {
    topics: Object.fromEntries(topics.map((name) => [name, { partitions: 2 }])),
    config: { ...GUARDED_SETTINGS, ...config },
  })
  const admin = await broker.connect()
  return {
    broker,
    admin,
    address: loginAddressOf(broker),

    logIn: (user) => logIn(broker, user),

    /** Replaces all ACLs. */
    setAcls: async (...acls) => {
      await admin.send(Apis.DeleteAclsApi, 3, { filters: [aclFilter()] })
      await createAcls(admin, acls)
    },

    idOf: async (name) => {
      return (await admin.send(Apis.MetadataApi, 12, { topics: [{ name }] })).topics[0].topicId
    },
  }
}

/** The names of all the errors in a response, at any depth, each once. */
export function errorsIn(response) {
  const names = new Set()
  JSON.stringify(response, (field, value) => {
    if (/^(partitionE|e)rrorCode$/.test(field) && value !== 0) names.add(errorName(value))
    return typeof value === 'bigint' ? null : value
  })
  return [...names]
}
