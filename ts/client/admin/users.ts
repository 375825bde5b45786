// The users whose SCRAM credentials the cluster keeps.
import { randomBytes } from 'node:crypto'
import { quoted } from '../../logging/printable.js'
import type { DeepPartial } from '../../protocol/api.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { AlterUserScramCredentialsRequest } from '../../protocol/generated/alter-user-scram-credentials.js'
import {
  AlterUserScramCredentialsApi,
  DescribeUserScramCredentialsApi,
} from '../../protocol/generated/apis.js'
import {
  saltPassword,
  SCRAM_MECHANISMS,
  scramMechanismOfType,
  type ScramMechanism,
} from '../../security/sasl/scram.js'
import type { ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check } from '../errors.js'
import { liveBrokerIds, untilKnown } from './changes.js'

const SALT_BYTES = 32

export interface Credential {
  readonly mechanism: ScramMechanism
  readonly iterations: number
}

export interface User {
  readonly name: string
  readonly credentials: readonly Credential[]
}

/** In the order of the names. */
export function listUsers(client: ClusterClient): Promise<User[]> {
  return client.retrying(() => client.askAny((any) => describe(any, null)))
}

export async function findUser(client: ClusterClient, name: string): Promise<User | undefined> {
  return (await client.retrying(() => client.askAny((any) => describe(any, name))))[0]
}

/** The password itself is never sent. */
export async function setPassword(
  client: ClusterClient,
  { name, credentials }: User,
  password: string,
): Promise<void> {
  const requests = credentials.map(async ({ mechanism, iterations }) => {
    const salt = randomBytes(SALT_BYTES)
    const saltedPassword = await saltPassword(mechanism, password, salt, iterations)
    const { type } = SCRAM_MECHANISMS[mechanism]
    return { upsertions: [{ name, mechanism: type, iterations, salt, saltedPassword }] }
  })
  const failure = `Cannot set the password of ${quoted(name)}`
  await alter(client, name, failure, await Promise.all(requests), (seen) =>
    credentials.every(({ mechanism }) => seen.includes(mechanism)),
  )
}

/** Deletes these credentials of the user. */
export function deleteUser(client: ClusterClient, { name, credentials }: User): Promise<void> {
  const requests = credentials.map(({ mechanism }) => {
    return { deletions: [{ name, mechanism: SCRAM_MECHANISMS[mechanism].type }] }
  })
  return alter(client, name, `Cannot delete the user ${quoted(name)}`, requests, (seen) =>
    credentials.every(({ mechanism }) => !seen.includes(mechanism)),
  )
}

/**
 * Kafka takes one change of a user in a request. All go over one connection, since whoever changes
 * their own password could open no second.
 */
async function alter(
  client: ClusterClient,
  name: string,
  failure: string,
  requests: readonly DeepPartial<AlterUserScramCredentialsRequest>[],
  isChanged: (mechanisms: readonly ScramMechanism[]) => boolean,
): Promise<void> {
  const brokerIds = await liveBrokerIds(client)
  await client.retrying(async () => {
    const connection = await client.controller()
    for (const request of requests) {
      const { results } = await connection.send(AlterUserScramCredentialsApi, request)
      for (const result of results.filter(isFound)) check(result, failure, 'Alter')
    }
  })
  await untilKnown(client, brokerIds, async (connection) => {
    const [user] = await describe(connection, name)
    return isChanged(user?.credentials.map(({ mechanism }) => mechanism) ?? [])
  })
}

async function describe(connection: Connection, name: string | null): Promise<User[]> {
  // Null means all too, but Kafka then never answers a user who lacks the right.
  const users = name === null ? [] : [{ name }]
  const response = await connection.send(DescribeUserScramCredentialsApi, { users })
  const results = response.results.filter(isFound)
  for (const verdict of [response, ...results]) check(verdict, 'Cannot list the users')
  return results
    .map(({ user, credentialInfos }) => ({
      name: user,
      credentials: credentialInfos
        .toSorted((a, b) => a.mechanism - b.mechanism)
        .flatMap(({ mechanism: type, iterations }) => {
          const mechanism = scramMechanismOfType(type)
          return mechanism ? [{ mechanism, iterations }] : []
        }),
    }))
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
}

function isFound({ errorCode }: { errorCode: number }): boolean {
  return errorCode !== ErrorCode.RESOURCE_NOT_FOUND
}
