// Reads klamm.initial.users, in the syntax of `kafka-storage.sh format --add-scram`. No message
// quotes any of it, since after a slip a password could be anywhere.
import { randomBytes } from 'node:crypto'
import { StartError } from '../config/start-error.js'
import { int } from '../config/value-types.js'
import type { ScramUser, StoredScramCredential } from '../metadata/scram-credentials.js'
import {
  isScramMechanism,
  MAX_SCRAM_ITERATIONS,
  MIN_SCRAM_ITERATIONS,
  saltPassword,
  type ScramMechanism,
} from '../security/sasl/scram.js'
import { storedCredentialOf } from './stored-credential.js'

/** Each costs every start a few milliseconds. */
const MAX_ENTRIES = 1000
const MAX_NAME_BYTES = 1024
const SALT_BYTES = 32
const ITERATIONS = int(MIN_SCRAM_ITERATIONS, MAX_SCRAM_ITERATIONS)
const KEYS = ['name', 'password', 'iterations', 'salt', 'saltedpassword']

const OPENING = /([\w-]+)\s*=\s*\[/y
/** A bare value ends at a comma, or at the bracket that the next entry or the end follows. */
const FIELD = /\s*(\w+)=(?:"([^"]*)"\s*|([^,]*?))(?:(,)|\](?:[\s,;]*$|[\s,;]+(?=[\w-]+\s*=\s*\[)))/y

interface Entry {
  readonly mechanism: ScramMechanism
  readonly fields: ReadonlyMap<string, string>
}

/** Throws a StartError. */
export async function initialUsersOf(text: string): Promise<ScramUser[]> {
  const users = new Map<string, ScramUser['credentials']>()
  for (const [index, entry] of entriesOf(text).entries()) {
    const name = entry.fields.get('name') ?? ''
    if (name === '' || Buffer.byteLength(name) > MAX_NAME_BYTES) {
      throw fault(index, `It needs a name of 1 to ${MAX_NAME_BYTES} bytes.`)
    }
    const earlier = users.get(name)
    if (earlier?.[entry.mechanism]) throw fault(index, 'An earlier one has its name and mechanism.')
    const credential = await credentialOf(entry)
    if (typeof credential === 'string') throw fault(index, credential)
    users.set(name, { ...earlier, [entry.mechanism]: credential })
  }
  return Array.from(users, ([user, credentials]) => ({ user, credentials }))
}

function entriesOf(text: string): Entry[] {
  const entries: Entry[] = []
  let position = 0
  const take = (pattern: RegExp): RegExpExecArray => {
    pattern.lastIndex = position
    const match = pattern.exec(text)
    position = pattern.lastIndex
    if (match !== null) return match
    throw fault(
      entries.length,
      'Write it as SCRAM-SHA-256=[name=admin,password=secret], with a value that has a comma in double quotes.',
    )
  }
  while (position < text.length) {
    const index = entries.length
    if (index === MAX_ENTRIES) throw fault(index, `There may be ${MAX_ENTRIES} at most.`)
    const [, mechanism = ''] = take(OPENING)
    if (!isScramMechanism(mechanism)) {
      throw fault(index, 'Its mechanism must be SCRAM-SHA-256 or SCRAM-SHA-512.')
    }
    const fields = new Map<string, string>()
    for (let hasMore = true; hasMore;) {
      const [, key = '', inQuotes, bare = '', comma] = take(FIELD)
      if (!KEYS.includes(key) || fields.has(key)) {
        throw fault(index, `Its keys may be ${KEYS.join(', ')}, each once.`)
      }
      fields.set(key, inQuotes ?? bare)
      hasMore = comma !== undefined
    }
    entries.push({ mechanism, fields })
  }
  return entries
}

/** Or the reason why there is none. */
async function credentialOf({ mechanism, fields }: Entry): Promise<StoredScramCredential | string> {
  const iterations = ITERATIONS.parse(fields.get('iterations') ?? String(MIN_SCRAM_ITERATIONS))
  if (iterations === undefined) return `Its iterations must be ${ITERATIONS.expected}.`
  const [password, saltText, saltedText] = ['password', 'salt', 'saltedpassword'].map((key) =>
    fields.get(key),
  )
  if (![saltText, saltedText].every((one) => /^[A-Za-z\d+/]*={0,2}$/.test(one ?? ''))) {
    return 'Its salt and saltedpassword must be in base64.'
  }
  const salt = saltText === undefined ? randomBytes(SALT_BYTES) : Buffer.from(saltText, 'base64')
  let saltedPassword: Buffer
  if (password) saltedPassword = await saltPassword(mechanism, password, salt, iterations)
  else if (saltText && saltedText) saltedPassword = Buffer.from(saltedText, 'base64')
  else return 'It needs a password, or a salt and a saltedpassword.'
  return storedCredentialOf(mechanism, { salt, saltedPassword, iterations })
}

function fault(index: number, reason: string): StartError {
  return new StartError(`Entry ${index + 1} of klamm.initial.users is invalid. ${reason}`)
}
