import { quoted } from '../logging/printable.js'
import { ALL_BROKER_SETTINGS, namesOf } from './broker-values.js'
import { settingMeantBy, settingNameOf, variableOf } from './environment-names.js'
import { isKafkaOnlySetting } from './kafka-only-settings.js'
import { listenerAddresses } from './listener-address.js'
import { asksForProtection } from './security-checks.js'
import { isKnownSetting } from './unused-settings.js'

export type Variables = Readonly<Record<string, string | undefined>>

export interface VariableSetting {
  readonly variable: string
  /** The setting's. */
  readonly name: string
  readonly value: string
}

export interface Environment {
  /** One for each setting, and only those that Klamm knows or has to refuse. */
  readonly settings: readonly VariableSetting[]
  /** They name variables and never a value, which may be a password. */
  readonly warnings: readonly string[]
}

/** Variables that name no broker setting are passed over in silence: most are not meant for us. */
export function readEnvironment(variables: Variables): Environment {
  const settings = new Map<string, VariableSetting>()
  const warnings: string[] = []
  const unused: string[] = []
  const jaasFile = jaasFileIn(variables)
  if (jaasFile !== undefined) settings.set(jaasFile.name, jaasFile)
  // In this order, KLAMM_LOG_LEVEL wins over KAFKA_KLAMM_LOG_LEVEL.
  for (const variable of Object.keys(variables).toSorted()) {
    const name = settingNameOf(variable)
    const value = variables[variable]
    if (name === undefined || value === undefined) continue
    if (isKnownSetting(name) || (isKafkaOnlySetting(name) && asksForProtection(name))) {
      settings.set(name, { variable, name, value })
    } else if (isKafkaOnlySetting(name)) {
      unused.push(variable)
    } else {
      const meant = settingMeantBy(name, value)
      if (meant === undefined) continue
      warnings.push(
        `${quoted(variable)} names no broker setting and is ignored. Did you mean ${variableOf(meant)}?`,
      )
    }
  }
  if (unused.length > 0) {
    warnings.push(`These variables have no effect in Klamm: ${unused.join(', ')}.`)
  }
  return { settings: [...settings.values()], warnings }
}

/** Kafka's scripts hand this variable to Java, where the last of a property's values counts. */
function jaasFileIn({ KAFKA_OPTS: options = '' }: Variables): VariableSetting | undefined {
  const property = /-Djava\.security\.auth\.login\.config==?(?:"([^"]+)"|'([^']+)'|([^\s"']+))/g
  const path = [...options.matchAll(property)].at(-1)?.slice(1).find(Boolean)
  const value = path?.replace(/^file:(\/\/)?/, '')
  return value === undefined
    ? undefined
    : { variable: 'KAFKA_OPTS', name: 'klamm.jaas.file', value }
}

/** Many compose files give only the advertised listeners. Kafka's images open each on every interface. */
export function impliedListeners(
  settings: readonly VariableSetting[],
): VariableSetting | undefined {
  const advertised = settings.find(({ name }) => name === 'advertised.listeners')
  const addresses = listenerAddresses.parse(advertised?.value.trim() ?? '') ?? []
  if (advertised === undefined || addresses.length === 0) return undefined
  const value = addresses.map(({ name, port }) => `${name}://:${port}`).join()
  return { variable: advertised.variable, name: 'listeners', value }
}

/** Adds to a message about settings which variables they came from. */
export function namingVariables(message: string, settings: readonly VariableSetting[]): string {
  const words = new Set(message.match(/[\w.-]*\w/g))
  if (words.has('listener')) words.add('listeners')
  for (const [name, setting] of ALL_BROKER_SETTINGS) {
    if (words.has(name)) for (const synonym of namesOf(name, setting)) words.add(synonym.name)
  }
  const named = new Set(settings.flatMap(({ name, variable }) => (words.has(name) ? variable : [])))
  return named.size === 0 ? message : `${message} (From the environment: ${[...named].join(', ')})`
}
