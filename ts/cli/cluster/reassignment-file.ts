// The JSON file of kafka-reassign-partitions.sh.
import * as v from 'valibot'
import type { Assignment } from '../../client/cluster/plan.js'
import { nameOf } from '../../client/topic-partition.js'
import { INT_MAX } from '../../config/value-types.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { UsageError } from '../exit-code.js'
import { STANDARD_INPUT } from '../flags.js'
import { readInput } from '../input.js'

/** Room for a million partitions. */
const FILE_BYTES_MAX = 256 * 1024 * 1024

const NOT_AN_ID = `must be an integer from 0 to ${INT_MAX}, without quotes`
const Id = v.pipe(
  v.number(NOT_AN_ID),
  v.check((id) => Number.isInteger(id) && id >= 0 && id <= INT_MAX, NOT_AN_ID),
)
const missingOrNoObject = ({ received }: { received: string }): string => {
  return received === 'undefined' ? 'is missing' : 'must be an object'
}

const Entry = v.object(
  {
    topic: v.string('must be a name in quotes'),
    partition: Id,
    replicas: v.pipe(
      v.array(Id, 'must be a list of broker ids, such as [1, 2]'),
      v.nonEmpty('must name a broker'),
      v.check((ids) => new Set(ids).size === ids.length, 'names a broker twice'),
    ),
    log_dirs: v.nullish(
      v.array(
        v.literal('any', 'must be "any": this command does not move replicas between folders'),
        'must be a list',
      ),
    ),
  },
  missingOrNoObject,
)

const File = v.object(
  {
    version: v.optional(v.literal(1, 'must be 1, without quotes')),
    partitions: v.array(Entry, 'must be a list'),
  },
  missingOrNoObject,
)

export async function readReassignmentFile(path: string): Promise<Assignment[]> {
  try {
    return parseReassignments(new TextDecoder().decode(await readInput(path, FILE_BYTES_MAX)))
  } catch (cause) {
    const source = path === STANDARD_INPUT ? 'standard input' : quoted(path)
    throw new UsageError(`Cannot use ${source}: ${messageOf(cause)}.`, { cause })
  }
}

export function parseReassignments(text: string): Assignment[] {
  const json = parseJson(text)
  const result = v.safeParse(File, json, { abortEarly: true })
  if (!result.success) {
    const [issue] = result.issues
    const path = v.getDotPath(issue)?.replaceAll(/\.(\d+)/g, '[$1]') ?? 'the whole'
    const listsTopics = v.is(v.object({ topics: v.array(v.unknown()) }), json)
    const cure = listsTopics ? '. For a list of topics, use --spread with --topic' : ''
    throw new Error(`${path} ${issue.message}${cure}`)
  }
  const names = new Set<string>()
  return result.output.partitions.map(({ topic, partition, replicas }) => {
    const name = nameOf({ topic, partition })
    if (names.has(name)) throw new Error(`it names ${quoted(name)} twice`)
    names.add(name)
    return { topic, partition, replicas }
  })
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new Error(`it is not JSON in UTF-8 (${messageOf(cause)})`, { cause })
  }
}
