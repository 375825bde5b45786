import { readFileSync } from 'node:fs'
import type { BrokerValues } from '../../config/broker-values.js'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import { JaasSyntaxError, type LoginModule, parseJaasFile, parseJaasLine } from './jaas.js'
import { LOGIN_MODULE_CLASSES, type SaslMechanism } from './mechanisms.js'

const JAAS_CONFIG = 'sasl.jaas.config'
const JAAS_FILE = 'klamm.jaas.file'
const SERVER_SECTION = 'KafkaServer'

/** The name under which Kafka reads a setting for one mechanism of one listener. */
export function mechanismSetting(listenerName: string, mechanism: string, key: string): string {
  return `listener.name.${listenerName}.${mechanism}.${key}`.toLowerCase()
}

/**
 * The login modules of a mechanism on a listener: from its own `sasl.jaas.config`, else from the
 * JAAS file. Last comes a `sasl.jaas.config` that names no mechanism, which Kafka ignores.
 */
export function loginModulesOf(
  config: BrokerValues,
  listenerName: string,
  mechanism: SaslMechanism,
): LoginModule[] {
  const name = config.nameFor(listenerName, JAAS_CONFIG, mechanism)
  const line = config.ofListener(listenerName, JAAS_CONFIG, mechanism)?.reveal()
  const isOwn = line !== undefined && name !== config.nameFor(listenerName, JAAS_CONFIG)
  const sections = [`${listenerName.toLowerCase()}.${SERVER_SECTION}`, SERVER_SECTION]
  const ofFile = isOwn ? undefined : jaasFileSection(config, ...sections)
  const modules = ofFile ?? (line === undefined ? [] : parseLine(name, line))
  const known = Object.values(LOGIN_MODULE_CLASSES)
  if (!modules.every(({ className }) => known.includes(className))) {
    const names = [...new Set(known)].join(', ')
    throw new StartError(
      `${ofFile === undefined ? name : JAAS_FILE} names a login module that Klamm does not have: ` +
        `it runs no Java class, and has no Kerberos. It knows ${names}.`,
    )
  }
  return modules.filter(({ className }) => className === LOGIN_MODULE_CLASSES[mechanism])
}

/** The first of these sections that the JAAS file has, if there is a file. */
export function jaasFileSection(
  config: BrokerValues,
  ...names: string[]
): LoginModule[] | undefined {
  const path = config.get(JAAS_FILE)
  if (path === null) return undefined
  let sections: Map<string, LoginModule[]>
  try {
    sections = parseJaasFile(readFileSync(path, 'utf8'))
  } catch (error) {
    throw new StartError(`The JAAS file ${path} (${JAAS_FILE}) is unusable: ${messageOf(error)}.`)
  }
  const modules = names.map((name) => sections.get(name)).find((found) => found?.length)
  // Taken as it stands, the name of the property would be the password.
  if (modules?.some(({ options }) => [...options.values()].some(namesProperty))) {
    throw new StartError(
      `The JAAS file ${path} (${JAAS_FILE}) has a value with \${...}, which Java fills from a ` +
        'system property. Write the value itself.',
    )
  }
  return modules
}

function namesProperty(value: string): boolean {
  return value.includes('${') && value.includes('}', value.indexOf('${'))
}

function parseLine(name: string, line: string): LoginModule[] {
  try {
    const modules = parseJaasLine(line)
    if (modules.length === 1) return modules
    throw new StartError(`${name} has ${modules.length} login modules, and takes one.`)
  } catch (error) {
    if (!(error instanceof JaasSyntaxError)) throw error
    throw new StartError(
      `${name} is not a JAAS entry: ${error.message} of its value. The form is ` +
        'CLASS required name="value";, and each line but the last ends with a backslash.',
    )
  }
}
