// Sends every API that Klamm serves with no login, and as each user, and compares the answers.

import { isDeepStrictEqual } from 'node:util'

import { handlerFor } from '#dist/apis/registry.js'
import * as generated from '#dist/protocol/generated/apis.js'

import { connect, ConnectionClosedError } from '../../../support/client.mjs'
import { listVersions } from '../cases.mjs'
import { allowDifferences } from '../compare.mjs'
import { CLOSED, errorsIn } from '../conversation.mjs'
import { Normaliser, withListsSorted } from '../normaliser.mjs'
import { ACCESS_REQUESTS } from './access-requests.mjs'
import { logIn } from './brokers.mjs'
import { ACCESS_DIFFERENCES } from './differences.mjs'
import { USERS } from './users.mjs'
import { buildWorld } from './world.mjs'

const SERVED = Object.values(generated).filter(({ key }) => handlerFor(key))
/** These need no login and no right. Their own cases compare their answers. */
const OPEN_TO_ALL = new Set(['ApiVersions', 'SaslHandshake', 'SaslAuthenticate'])
/** They leave out what a user may not see, and name no error. */
const FILTERING = new Set(['DescribeCluster', 'ListGroups', 'ListTransactions'])
const ANSWER_TIMEOUT_MS = 30_000
const MAX_SHOWN_DIFFERENCES = 4

/** `brokers` gives `{ kafka, klamm }`, and `choose` the versions to try of those that an API has. */
export function accessSuite(test, brokers, choose) {
  let sides
  const onBoth = async (ask) => {
    sides ??= Promise.all([brokers().kafka, brokers().klamm].map(Side.open))
    return Promise.all((await sides).map(ask))
  }
  test.after.always(async () => Promise.all(((await sides) ?? []).map((side) => side.close())))

  for (const api of SERVED.filter(({ name }) => !OPEN_TO_ALL.has(name))) {
    const versions = choose(listVersions(api, '0+'))
    if (versions.length === 0) continue

    test.serial(`${api.name} is not served before a login`, async (t) => {
      const closed = versions.map(() => CLOSED)
      t.deepEqual(await onBoth((side) => side.askWithoutLogin(api, versions)), [closed, closed])
    })

    test.serial(`${api.name} answers each user as Kafka does`, async (t) => {
      const [expected, actual] = await onBoth((side) => side.askAsEachUser(api, versions))
      const isDenied = errorsIn(expected).some((error) => error.endsWith('AUTHORIZATION_FAILED'))
      t.is(isDenied, !FILTERING.has(api.name), 'Kafka denies a request')
      allowDifferences(t, ACCESS_DIFFERENCES[api.name] ?? [], [expected])

      const differing = [...expected.keys()].filter(
        (at) => !isDeepStrictEqual(actual[at], expected[at]),
      )
      const shown = (entries) => differing.slice(0, MAX_SHOWN_DIFFERENCES).map((at) => entries[at])
      t.deepEqual(shown(actual), shown(expected), `${differing.length} differ (- Klamm, + Kafka)`)
    })
  }
}

/** One broker, its world, and a connection for each user. */
class Side {
  static open = async (broker) => {
    const world = await buildWorld(broker)
    const clients = await Promise.all(
      USERS.map(async (user) => logIn(await connect(broker.saslAddress), user)),
    )
    return Object.assign(new Side(), { address: broker.saslAddress, world, clients })
  }

  async askWithoutLogin(api, versions) {
    const answers = []
    for (const version of versions) {
      const client = await connect(this.address)
      const [request] = ACCESS_REQUESTS[api.name](this.world, version)
      answers.push(await this.#ask(client, api, version, request))
      await client.close()
    }
    return answers
  }

  async askAsEachUser(api, versions) {
    const transcript = []
    for (const version of versions) {
      const requests = ACCESS_REQUESTS[api.name](this.world, version)
      for (const [index, request] of requests.entries()) {
        for (const [at, user] of USERS.entries()) {
          const answer = await this.#ask(this.clients[at], api, version, request)
          if (answer === CLOSED) this.clients[at] = await logIn(await connect(this.address), user)
          transcript.push({ api: api.name, version, user, request: index, answer })
        }
      }
    }
    return transcript
  }

  close() {
    return Promise.all([this.world, ...this.clients].map((each) => each.close()))
  }

  async #ask(client, api, version, request) {
    try {
      const fields = typeof request === 'function' ? await request() : request
      return this.#normalise(api, await inTime(client.send(api, version, fields)))
    } catch (error) {
      if (error instanceof ConnectionClosedError) return CLOSED
      throw error
    }
  }

  /** Kafka puts what it refuses now first and now last, and clients match by name. */
  #normalise(api, response) {
    const { startMs, topicNames, producerIds } = this.world
    const normaliser = new Normaliser(this.address, '', { startMs, namesTopicIds: true })
    Object.assign(normaliser, { topicNames, issuedProducerIds: new Set(producerIds) })
    return withListsSorted(normaliser.normalise(api, withoutDisk(response)))
  }
}

/** Each broker has a folder of its own, on a disk that others fill. */
function withoutDisk(response) {
  for (const result of response.results ?? []) {
    if ('logDir' in result) Object.assign(result, { logDir: '', usableBytes: 0 })
  }
  return response
}

/** Kafka leaves a request unanswered if it throws while it refuses it. */
function inTime(answer) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('No answer came')), ANSWER_TIMEOUT_MS)
    answer.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
