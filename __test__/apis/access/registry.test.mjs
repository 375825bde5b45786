import { inspect } from 'node:util'

import test from 'ava'

import { allHandlers } from '#dist/apis/registry.js'
import { decodeReply } from '#dist/controller/runtime/envelope.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { allow } from '../../support/acls.mjs'
import { ConnectionClosedError } from '../../support/client.mjs'
import { batchOf, fetch, produce } from '../../support/requests.mjs'
import { transactionalProducer } from '../../support/transactions.mjs'
import { commit, everything, joinAlone, versionsOf } from '../groups/group-requests.mjs'
import { CASES } from './cases.mjs'
import { errorsIn, startGuardedBroker } from './rig.mjs'

const NAMES = { topic: 'secret-topic', group: 'secret-group', transactionalId: 'secret-id' }
const ABSENT = { topic: 'absent-topic', group: 'absent-group', transactionalId: 'absent-id' }
const RESOURCES = {
  TOPIC: NAMES.topic,
  GROUP: NAMES.group,
  TRANSACTIONAL_ID: NAMES.transactionalId,
}

const TRIALS = allHandlers().flatMap(({ api, access }) =>
  [CASES[api.name] ?? []]
    .flat()
    .map(({ from = 0, to = Infinity, firstById = Infinity, ...rest }) => ({
      api,
      access,
      firstById,
      versions: versionsOf(api).filter((version) => version >= from && version <= to),
      ...rest,
    })),
)

const textOf = (value) => inspect(value, { depth: null, breakLength: Infinity, compact: true })

/** A topic with records, a group with a member and an offset, an open transaction and an ACL. */
async function startBusyBroker(t) {
  const rig = await startGuardedBroker(t, [NAMES.topic])
  const { admin } = rig
  await rig.setAcls(allow('bob', 'READ', 'TOPIC', '*'))
  await produce(admin, NAMES.topic, batchOf(['one', 'two']))
  await commit(admin, 1, { groupId: NAMES.group, name: NAMES.topic })
  const member = await joinAlone(admin, NAMES.group)
  const producer = await transactionalProducer(admin, NAMES.transactionalId)
  await producer.send(NAMES.topic, ['three'])
  const topicId = await rig.idOf(NAMES.topic)
  return { ...rig, existing: { ...NAMES, topicId, member, producer: producer.identity } }
}

/** Metadata changes move the image's offset, and the coordinators' move their logs' ends. */
async function stateOf({ admin, broker }) {
  const { topics } = await admin.send(Apis.MetadataApi, 12, { topics: null })
  const partitions = topics.flatMap(({ name, partitions: all }) =>
    all.map((_, index) => [name, index]),
  )
  const { finalizedFeaturesEpoch } = await admin.send(
    Apis.ApiVersionsApi,
    4,
    CASES.ApiVersions.request(),
  )
  return {
    isRunning: broker.isRunning,
    metadataOffset: finalizedFeaturesEpoch,
    groups: await everything(admin),
    logs: await Promise.all(
      partitions.map(([name, partition]) => fetch(admin, name, 0, { partition })),
    ),
  }
}

async function send(client, { api, request }, version, names) {
  const response = await client.send(api, version, request(names, version))
  return Buffer.isBuffer(response) ? decodeReply(response) : response
}

function isRefused({ hides }, response) {
  if (hides) return !textOf(response).includes(NAMES[hides])
  return errorsIn(response).some((name) => name.endsWith('_AUTHORIZATION_FAILED'))
}

test('every API that is served has a case', (t) => {
  t.deepEqual(
    allHandlers()
      .filter(({ api }) => !CASES[api.name])
      .map(({ api }) => api.name),
    [],
  )
})

test('only the APIs that are meant to leave the checks to their handlers, or make none', (t) => {
  const namesWith = (kind) =>
    allHandlers()
      .filter(({ access }) => access === kind)
      .map(({ api }) => api.name)
      .toSorted()
  t.deepEqual(namesWith('beforeLogin'), ['ApiVersions', 'SaslAuthenticate', 'SaslHandshake'])
  t.deepEqual(namesWith('loggedIn'), ['DescribeCluster'])
  t.deepEqual(namesWith('inHandler'), ['DescribeTopicPartitions', 'Fetch', 'Metadata', 'Produce'])
})

test('before a login every other API closes the connection, and changes nothing', async (t) => {
  const rig = await startBusyBroker(t)
  // Whoever the broker took such a client for would have every right.
  await rig.setAcls(
    allow('*', 'ALL', 'CLUSTER'),
    ...Object.keys(RESOURCES).map((type) => allow('*', 'ALL', type, '*')),
  )
  const before = await stateOf(rig)
  for (const trial of TRIALS.filter(({ access }) => access !== 'beforeLogin')) {
    for (const version of new Set([trial.versions[0], trial.versions.at(-1)])) {
      const sent = send(await rig.broker.connect(rig.address), trial, version, rig.existing)
      await t.throwsAsync(
        sent,
        { instanceOf: ConnectionClosedError },
        `${trial.api.name} v${version}`,
      )
    }
  }
  t.deepEqual(await stateOf(rig), before)
})

test('without rights every API refuses, reveals nothing and changes nothing', async (t) => {
  const rig = await startBusyBroker(t)
  const { existing } = rig
  const absent = {
    ...existing,
    ...ABSENT,
    member: { ...existing.member, groupId: ABSENT.group },
    producer: { ...existing.producer, transactionalId: ABSENT.transactionalId },
  }
  const before = await stateOf(rig)
  for (const trial of TRIALS) {
    const client = await rig.logIn('alice')
    for (const version of trial.versions) {
      const label = `${trial.api.name} v${version}`
      const response = await send(client, trial, version, existing)
      t.deepEqual(errorsIn(response), trial.denied ? [trial.denied] : [], label)
      if (trial.hides || version >= trial.firstById) t.notRegex(textOf(response), /secret/, label)
      if (trial.access === 'beforeLogin') continue
      const forAbsent = await send(client, trial, version, absent)
      t.is(textOf(forAbsent).replaceAll('absent', 'secret'), textOf(response), label)
    }
  }
  t.deepEqual(await stateOf(rig), before)
})

test('each API needs all the rights of its case, and no more', async (t) => {
  const rig = await startBusyBroker(t)
  const trials = TRIALS.filter(({ rights }) => rights.length > 0)
  // The others need what these remove.
  const isLast = ({ api }) => Number(['DeleteTopics', 'UnregisterBroker'].includes(api.name))
  for (const trial of trials.toSorted((a, b) => isLast(a) - isLast(b))) {
    const { api, rights, versions } = trial
    const ask = async (granted) => {
      await rig.setAcls(
        ...granted.map(([operation, type]) => allow('alice', operation, type, RESOURCES[type])),
      )
      return send(await rig.logIn('alice'), trial, versions.at(-1), rig.existing)
    }
    for (const lacking of rights.length > 1 ? rights : []) {
      const response = await ask(rights.filter((right) => right !== lacking))
      t.true(isRefused(trial, response), `${api.name} without ${lacking}`)
    }
    if (trial.closes) await t.throwsAsync(ask(rights), { instanceOf: ConnectionClosedError })
    else t.false(isRefused(trial, await ask(rights)), `${api.name} with ${rights}`)
  }
})
