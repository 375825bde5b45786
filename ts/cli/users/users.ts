import * as Admin from '../../client/admin/users.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { NotFoundError } from '../../client/errors.js'
import { didYouMean } from '../../logging/did-you-mean.js'
import { quoted } from '../../logging/printable.js'
import {
  MAX_SCRAM_ITERATIONS,
  MIN_SCRAM_ITERATIONS,
  SCRAM_MECHANISM_NAMES,
  type ScramMechanism,
} from '../../security/sasl/scram.js'
import type { ClientFlags } from '../client-command.js'
import * as Deletion from '../deletion.js'
import { UsageError } from '../exit-code.js'
import { printNote, printResult, table } from '../output.js'
import { passwordFrom } from '../security/secrets.js'

export interface UserFlags extends ClientFlags {
  readonly mechanism?: ScramMechanism
}

export interface SetFlags extends UserFlags {
  readonly passwordFile?: string
  readonly iterations?: number
}

export type DeleteFlags = UserFlags & Deletion.DeleteFlags

export async function list(client: ClusterClient, flags: UserFlags): Promise<void> {
  const users = await Admin.listUsers(client)
  const rows = users.flatMap(({ name, credentials }) => {
    return credentials.map(({ mechanism, iterations }) => [name, mechanism, iterations])
  })
  printResult(flags, { users }, table(['USER', 'MECHANISM', 'ITERATIONS'], rows))
}

export function userOf(name: string, flags: SetFlags): Admin.User {
  const { mechanism: only, iterations = MIN_SCRAM_ITERATIONS } = flags
  if (name === '') throw new UsageError('A user must have a name.')
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS) {
    throw new UsageError(`--iterations must be ${MIN_SCRAM_ITERATIONS} to ${MAX_SCRAM_ITERATIONS}.`)
  }
  const mechanisms = only ? [only] : SCRAM_MECHANISM_NAMES
  return { name, credentials: mechanisms.map((mechanism) => ({ mechanism, iterations })) }
}

export async function set(client: ClusterClient, user: Admin.User, flags: SetFlags): Promise<void> {
  const name = quoted(user.name)
  // First, so that nobody types a password only to be refused.
  const before = await Admin.findUser(client, user.name)
  const password = await passwordFrom({
    flag: '--password-file',
    file: flags.passwordFile,
    variable: 'KLAMM_NEW_PASSWORD',
    prompt: `New password of ${name}`,
    isNew: true,
  })
  await Admin.setPassword(client, user, password)
  const mechanisms = user.credentials.map(({ mechanism }) => mechanism)
  const done = before ? `Changed the password of ${name}` : `Created the user ${name}`
  printResult(flags, { ...user, isCreated: !before }, [`${done} for ${mechanisms.join(' and ')}.`])
  for (const { mechanism } of before?.credentials ?? []) {
    if (!mechanisms.includes(mechanism)) printNote(`The former one still works for ${mechanism}.`)
  }
}

export function remove(client: ClusterClient, names: readonly string[], flags: DeleteFlags) {
  const only = flags.mechanism
  const users: Deletion.Deletable<Admin.User> = {
    noun: only ? `${only} user` : 'user',
    contents: only ? `credentials for ${only}` : 'credentials',
    async find(name) {
      const all = (await Admin.findUser(client, name))?.credentials ?? []
      const credentials = all.filter(({ mechanism }) => !only || mechanism === only)
      return credentials.length > 0 ? { name, credentials } : undefined
    },
    async missing(name) {
      const others = (await Admin.listUsers(client)).map((user) => user.name)
      const hint = others.includes(name) ? '' : didYouMean(name, others)
      return new NotFoundError(`The cluster has no ${only ?? 'SCRAM'} user ${quoted(name)}.${hint}`)
    },
    delete: (user) => Admin.deleteUser(client, user),
  }
  return Deletion.deleteAll(users, names, flags)
}
