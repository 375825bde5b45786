// Reads the file that Kafka's tools take as --command-config.
import { join } from 'node:path'
import { readPropertiesFile } from '../../config/properties-file.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { UsageError } from '../exit-code.js'
import { textIn } from './secrets.js'

/** All others are a producer's or a consumer's, and are passed over. */
const USED = /^(security\.protocol|bootstrap\.servers|client\.id|(ssl|sasl)\..+)$/

/** `${provider:key}` or `${provider:path:key}` (KIP-297). */
const PLACEHOLDER = /\$\{([^}:]+):(?:([^}:]*):)?([^}]*)\}/g
const PROVIDERS = 'org.apache.kafka.common.config.provider.'

export async function readCommandConfig(file: string): Promise<Map<string, string>> {
  const all = propertiesIn(file)
  const providers = all.get('config.providers')?.split(/\s*,\s*/) ?? []
  const used = new Map<string, string>()
  for (const [name, text] of all) {
    if (!USED.test(name)) continue
    let value = text
    for (const [placeholder, provider = '', path = '', key = ''] of text.matchAll(PLACEHOLDER)) {
      if (!providers.includes(provider)) continue
      const provided = await provide(all.get(`config.providers.${provider}.class`), path, key, name)
      if (provided === undefined) {
        throw new UsageError(
          `${name} in ${file} refers to ${quoted(placeholder)}, which is not set.`,
        )
      }
      value = value.replace(placeholder, () => provided)
    }
    used.set(name, value.trim())
  }
  return used
}

function propertiesIn(file: string): Map<string, string> {
  try {
    return new Map(Object.entries(readPropertiesFile(file)))
  } catch (cause) {
    const unreadable = cause instanceof Error && cause.cause
    const message = unreadable
      ? `Cannot read the client settings in ${quoted(file)}: ${messageOf(unreadable)}`
      : messageOf(cause)
    throw new UsageError(message, { cause })
  }
}

async function provide(className: string | undefined, path: string, key: string, name: string) {
  switch (className) {
    case `${PROVIDERS}EnvVarConfigProvider`:
      return process.env[key]
    case `${PROVIDERS}FileConfigProvider`:
      return propertiesIn(path).get(key)
    case `${PROVIDERS}DirectoryConfigProvider`:
      return textIn(join(path, key), name)
    default:
      throw new UsageError(
        `${name} needs the config provider ${quoted(className ?? '')}. Klamm has only Kafka's ` +
          'EnvVarConfigProvider, FileConfigProvider and DirectoryConfigProvider.',
      )
  }
}
