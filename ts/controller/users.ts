// SCRAM users: the changes that clients ask for, and those that a broker's settings name.
import type { MetadataImage } from '../metadata/image.js'
import type { MetadataRecord, ScramCredentialsRecord } from '../metadata/records.js'
import type { ScramUser, StoredScramCredential } from '../metadata/scram-credentials.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { AlterUserScramCredentialsResult } from '../protocol/generated/alter-user-scram-credentials.js'
import type * as Scram from '../security/sasl/scram.js'
import { checkChangeCount, type Decision, type Notice, outcomeOf, sampleOf } from './decision.js'

/** Each is in every broker's memory and in every snapshot. */
const MAX_USERS = 100_000

export interface CredentialChange {
  readonly user: string
  /** By the number of Kafka's protocol. */
  readonly mechanism: number
  /** A string says why no credential could be made of what the client sent. Null deletes. */
  readonly credential: StoredScramCredential | string | null
}

/** As in Kafka, one request changes one credential of a user. Each user has one result. */
export function alterUsers(
  image: MetadataImage,
  changes: readonly CredentialChange[],
): Decision<AlterUserScramCredentialsResult[]> {
  checkChangeCount(changes.length, 'credentials')
  const results = new Map<string, AlterUserScramCredentialsResult>()
  const records = new Map<string, ScramCredentialsRecord>()
  let room = MAX_USERS - image.scramCredentials.size
  for (const change of changes) {
    const { user } = change
    if (results.has(user) && !records.has(user)) continue
    const outcome = outcomeOf(() => {
      if (records.delete(user)) {
        const message = 'One request cannot change the credentials of a user twice.'
        throw new ApiError(ErrorCode.DUPLICATE_RESOURCE, message)
      }
      const credentials = credentialsAfter(image, change)
      if (image.scramCredentials.get(user) === undefined && room-- <= 0) {
        throw new ApiError(ErrorCode.POLICY_VIOLATION, `A cluster has at most ${MAX_USERS} users.`)
      }
      records.set(user, { type: 'scramCredentials', user, credentials })
    })
    results.set(user, { user, ...outcome })
  }
  const notices = noticesOf([...records.keys()], 'Changed the credentials of users')
  return { records: [...records.values()], response: [...results.values()], notices }
}

/**
 * A name counts once in a cluster's life, so that no restart brings back a user who was deleted,
 * or a password that was changed.
 */
export function createInitialUsers(
  image: MetadataImage,
  users: readonly ScramUser[],
): { records: MetadataRecord[]; notices: Notice[] } {
  const unseen = users.filter(({ user }) => !image.initialUserNames.has(user))
  if (unseen.length === 0) return { records: [], notices: [] }
  const created = unseen.filter(({ user }) => image.scramCredentials.get(user) === undefined)
  return {
    records: [
      { type: 'initialUsers', names: unseen.map(({ user }) => user) },
      ...created.map((user) => ({ type: 'scramCredentials', ...user }) as const),
    ],
    notices: noticesOf(
      created.map(({ user }) => user),
      'Created the users of klamm.initial.users',
    ),
  }
}

function credentialsAfter(
  image: MetadataImage,
  { user, mechanism: type, credential }: CredentialChange,
): ScramUser['credentials'] {
  // Loaded here, so that a start does not wait for node:crypto.
  const scram: typeof Scram = require('../security/sasl/scram.js')
  if (user === '') throw unacceptable('A user must have a name.')
  const mechanism = scram.scramMechanismOfType(type)
  if (mechanism === undefined) {
    throw new ApiError(ErrorCode.UNSUPPORTED_SASL_MECHANISM, `${type} is no SCRAM mechanism.`)
  }
  const { [mechanism]: earlier, ...others } = image.scramCredentials.get(user)?.credentials ?? {}
  if (credential === null) {
    if (earlier !== undefined) return others
    throw new ApiError(ErrorCode.RESOURCE_NOT_FOUND, `The user has no credential for ${mechanism}.`)
  }
  if (typeof credential === 'string') throw unacceptable(credential)
  const { MIN_SCRAM_ITERATIONS: min, MAX_SCRAM_ITERATIONS: max } = scram
  if (credential.iterations < min || credential.iterations > max) {
    throw unacceptable(
      `A credential has ${min} to ${max} iterations, not ${credential.iterations}.`,
    )
  }
  return { ...others, [mechanism]: credential }
}

function unacceptable(message: string): ApiError {
  return new ApiError(ErrorCode.UNACCEPTABLE_CREDENTIAL, message)
}

function noticesOf(users: readonly string[], message: string): Notice[] {
  const fields = { count: users.length, users: sampleOf(users) }
  return users.length === 0 ? [] : [{ level: 'info', fields, message }]
}
