import test from 'ava'

import { ControllerClient } from '#dist/controller/controller-client.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import { errorsOf, named } from './admin-fixtures.mjs'
import { Cluster, creation, deferred, topic } from './fixtures.mjs'

const clientOver = (send) => new ControllerClient({ send }, { waitFor: async () => true })

/** A client whose first replies are all lost, and whose channel then sends the request again. */
function resending(cluster, meanwhile = () => {}) {
  return clientOver(async (operation, request) => {
    cluster.send(operation, request)
    meanwhile()
    return { ok: true, response: cluster.send(operation, request), offset: cluster.image.offset }
  })
}

test("a resent creation succeeds, and another client's does not", async (t) => {
  const cluster = new Cluster()
  const create = async () => (await resending(cluster).createTopics(creation(topic('a')))).topics
  t.like(await create(), [{ errorCode: 0, topicId: cluster.image.topicByName('a').id }])
  t.deepEqual(errorsOf(await create()), ['TOPIC_ALREADY_EXISTS'])
})

test('a creation that is resent after a deletion does not use the same id again', async (t) => {
  const cluster = new Cluster()
  const client = resending(cluster, () => cluster.send('deleteTopics', [named('a')]))
  const { topics } = await client.createTopics(creation(topic('a')))
  t.deepEqual(errorsOf(topics), ['NONE'])
  t.false(cluster.image.wasDeleted(topics[0].topicId))
})

test('a lost reply is a timeout, never an error that invites a blind retry', async (t) => {
  for (const errorCode of [ErrorCode.NETWORK_EXCEPTION, ErrorCode.NOT_CONTROLLER]) {
    const client = clientOver(async () => ({ ok: false, errorCode, errorMessage: 'Gone.' }))
    const [result] = await client.deleteTopics([named('a')])
    t.is(result.errorCode, ErrorCode.REQUEST_TIMED_OUT)
    t.regex(result.errorMessage, /may or may not be stored/)
  }
})

test('callers share a catch-up, but never one that was sent before they came', async (t) => {
  const [sent, reply] = [deferred(), deferred()]
  let requests = 0
  const client = clientOver(() => {
    sent.resolve(requests++)
    return reply.promise
  })
  const early = [client.catchUp(), client.catchUp()]
  await sent.promise
  const late = [client.catchUp(), client.catchUp()]
  reply.resolve({ ok: true, offset: 0, response: null })
  await Promise.all([...early, ...late])
  t.is(requests, 2)
})
