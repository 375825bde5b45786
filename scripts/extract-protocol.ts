// Rewrites the committed description of the protocol from Kafka's jars. It needs Java, and
// is run only to move to another release of Kafka: `npm run extract:protocol`.

import { writeFile } from 'node:fs/promises'

import { parse, type ParseError } from 'jsonc-parser'

import {
  condenseApi,
  condenseFormat,
  type KafkaApi,
  type KafkaMessage,
} from './codegen/condense.js'
import { DESCRIPTION_PATH, FORMAT_FILES, type Description } from './codegen/description.js'
import { runJava } from './jvm/tools.js'

interface KafkaProtocol {
  readonly errors: Description['errors']
  readonly apis: Readonly<Record<string, KafkaApi>>
  readonly formats: Readonly<Record<string, KafkaMessage>>
}

async function readKafkaProtocol(): Promise<KafkaProtocol> {
  const formats = Object.values(FORMAT_FILES).flat()
  const { stdout, stderr, code } = await runJava('scripts/codegen/PrintProtocol.java', formats)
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

function mapValues<From, To>(object: Readonly<Record<string, From>>, map: (value: From) => To) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]))
}

async function main(): Promise<void> {
  const { errors, apis, formats } = await readKafkaProtocol()
  const description = {
    errors,
    apis: mapValues(apis, condenseApi),
    formats: mapValues(formats, condenseFormat),
  }
  await writeFile(DESCRIPTION_PATH, format(description))
}

void main()
