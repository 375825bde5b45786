// From a variable's name to a setting's and back, by the rule of the apache/kafka image.
import { isKnownSetting, likelyMeant } from './unused-settings.js'

const SEPARATORS: Readonly<Record<string, string>> = { _: '.', __: '_', ___: '-' }

/** In a variable these are nearly always a client's, or injected by Kubernetes. */
const CLIENT_NAMES = new Set(['port', 'host.name'])

/** Undefined without one of the two prefixes. `KLAMM_LOG_LEVEL` gives `klamm.log.level`. */
export function settingNameOf(variable: string): string | undefined {
  if (!/^(KAFKA|KLAMM)_/.test(variable)) return undefined
  return variable
    .replace(/^KAFKA_/, '')
    .toLowerCase()
    .replace(/_{1,3}/g, (run) => SEPARATORS[run] ?? run)
}

export function variableOf(name: string): string {
  return (name.startsWith('klamm.') ? name : `kafka.${name}`)
    .toUpperCase()
    .replaceAll('_', '__')
    .replaceAll('-', '___')
    .replaceAll('.', '_')
}

/** The setting that a variable was probably written for, given the name that it maps to. */
export function settingMeantBy(name: string, value: string): string | undefined {
  if (CLIENT_NAMES.has(name)) return undefined
  // These are flags, which one would expect to have variables.
  if (name === 'klamm.data.dir') return 'log.dirs'
  if (name === 'klamm.port') return /^\d+$/.test(value) ? 'listeners' : undefined
  // Our prefix on a setting of Kafka's, or the KAFKA_CFG_ of Bitnami's image.
  const bare = name.replace(/^(klamm|cfg)\./, '')
  return isKnownSetting(bare) ? bare : likelyMeant(name)
}
