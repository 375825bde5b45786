import { FORMAT_FILES, type ApiDescription, type Description } from './description.js'
import { emitDecoders } from './emit-decoders.js'
import { emitEncoders } from './emit-encoders.js'
import { emitTypes } from './emit-types.js'
import { block, MessageModel } from './model.js'

/** The source of ts/protocol/generated for the named APIs and all data formats, by file name. */
export function emitFiles(description: Description, names: readonly string[]): Map<string, string> {
  const apis = names.map((name) => {
    const api = description.apis[name]
    if (!api) throw new Error(`Kafka has no API named ${name}`)
    return { name, api }
  })
  return new Map([
    ['error-code.ts', source(errorCodes(description))],
    [
      'apis.ts',
      source([
        "import { LazyApi, type Api } from '../api.js'",
        ...apis.flatMap(({ name, api }) => apiConstant(name, api)),
      ]),
    ],
    ...apis.map(({ name, api }) => [`${kebabCase(name)}.ts`, source(codec(name, api))] as const),
    ...Object.entries(FORMAT_FILES).map(
      ([file, formats]) => [file, source(formatCodecs(description, formats))] as const,
    ),
  ])
}

function errorCodes({ errors }: Description): string[] {
  const members = Object.entries(errors).map(([name, code]) => `  ${name}: ${code},`)
  return ['export const ErrorCode = {', ...members, '} as const']
}

function apiConstant(name: string, api: ApiDescription): string[] {
  const path = `'./${kebabCase(name)}.js'`
  const { key, minVersion, maxVersion, firstFlexibleVersion = Infinity } = api
  return [
    `import type { ${name}Request, ${name}Response } from ${path}`,
    `export const ${name}Api: Api<${name}Request, ${name}Response> = new LazyApi(`,
    `  ${key}, '${name}', ${minVersion}, ${maxVersion}, ${firstFlexibleVersion},`,
    `  () => (require(${path}) as typeof import(${path})).codec,`,
    ')',
  ]
}

function codec(name: string, api: ApiDescription): string[] {
  const messages = [
    new MessageModel('request', api, api.request, [api.response]),
    new MessageModel('response', api, api.response, [api.request]),
  ]
  return [
    "import type { Codec, DeepPartial } from '../api.js'",
    "import type { Reader } from '../reader.js'",
    "import type { Records } from '../records.js'",
    "import { ZERO_UUID } from '../uuid.js'",
    "import { notNull, type Writer } from '../writer.js'",
    ...messages.flatMap(emitTypes),
    ...block(`export const codec: Codec<${name}Request, ${name}Response> =`, [
      `decodeRequest: decode${name}Request,`,
      `encodeResponse: encode${name}Response,`,
      `encodeRequest: encode${name}Request,`,
      `decodeResponse: decode${name}Response,`,
    ]),
    ...messages.flatMap(emitDecoders),
    ...messages.flatMap(emitEncoders),
  ]
}

function formatCodecs({ formats }: Description, names: readonly string[]): string[] {
  const codecs = names.flatMap((name) => {
    const format = formats[name]
    if (!format) throw new Error(`${name} is not described: run npm run extract:protocol`)
    const neighbours = names
      .filter((other) => other !== name)
      .map((other) => formats[other]!.message)
    const message = new MessageModel('format', format, format.message, neighbours)
    return [
      ...emitTypes(message),
      ...block(`export const ${name}Format =`, [
        ...(format.recordType === undefined ? [] : [`recordType: ${format.recordType},`]),
        `maxVersion: ${format.maxVersion},`,
        `decode: decode${name},`,
        `encode: encode${name},`,
      ]),
      ...emitDecoders(message),
      ...emitEncoders(message),
    ]
  })
  return [
    "import type { Reader } from '../reader.js'",
    "import { ZERO_UUID } from '../uuid.js'",
    "import { notNull, type Writer } from '../writer.js'",
    ...codecs,
  ]
}

function source(lines: readonly string[]): string {
  return ['// Written by scripts/generate-codecs.ts at each build.', ...lines, ''].join('\n')
}

function kebabCase(name: string): string {
  return name.replaceAll(/(?<=.)[A-Z]/g, '-$&').toLowerCase()
}
