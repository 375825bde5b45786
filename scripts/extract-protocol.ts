// Rewrites the committed description of the protocol from the kafka-clients jar. It needs Java, and
// is run only to move to another release of Kafka: `npm run extract:protocol`.

import { writeFile } from 'node:fs/promises'

import { parse, type ParseError } from 'jsonc-parser'

import { condenseApi, type KafkaApi } from './codegen/condense.js'
import { DESCRIPTION_PATH, type Description } from './codegen/description.js'
import { runJava } from './jvm/tools.js'

interface KafkaProtocol {
  readonly errors: Description['errors']
  readonly apis: Readonly<Record<string, KafkaApi>>
}

async function readKafkaProtocol(): Promise<KafkaProtocol> {
  const { stdout, stderr, code } = await runJava('scripts/codegen/PrintProtocol.java', [])
  if (code !== 0) throw new Error(`Java could not print the protocol:\n${stderr}`)
  const errors: ParseError[] = []
  const protocol: KafkaProtocol = parse(stdout, errors, { allowTrailingComma: true })
  if (errors.length > 0) throw new Error(`The definitions do not parse: ${JSON.stringify(errors)}`)
  return protocol
}

/** One line a field, so that a new release shows as a small diff. */
function format(description: object): string {
  const fieldObject = /\{\s+"type": "[^}]+\}/g
  const json = JSON.stringify(description, undefined, 2)
  return `${json.replaceAll(fieldObject, (field) => field.replaceAll(/\s+/g, ' '))}\n`
}

async function main(): Promise<void> {
  const { errors, apis } = await readKafkaProtocol()
  const condensed = Object.entries(apis).map(([name, api]) => [name, condenseApi(api)] as const)
  await writeFile(DESCRIPTION_PATH, format({ errors, apis: Object.fromEntries(condensed) }))
}

void main()
