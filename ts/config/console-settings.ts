import type { Setting } from './setting.js'
import { boolean, listOf, oneOf, optionalText } from './value-types.js'

const mode = oneOf('off', 'read-only', 'full')

export const CONSOLE_SETTINGS = {
  'klamm.console': {
    type: { ...mode, parse: (text: string) => (text === '' ? null : mode.parse(text)) },
    default: '',
    meaning:
      'What the [web console](console.md) on `klamm.http.listener` may do. ' +
      'Unless set, `full` on loopback and `off` beyond it.',
  },
  'klamm.console.listener.name': {
    type: optionalText,
    default: '',
    meaning:
      'The listener through which the console acts. Unless set, one with SASL if there is any.',
  },
  'klamm.console.hosts': {
    type: listOf('a list of host names without ports', (text) => {
      return /^[\w.-]+$/.test(text) ? text.toLowerCase() : undefined
    }),
    default: '',
    meaning:
      'Names by which browsers reach the console, besides `localhost`, IP addresses and the host ' +
      'of `klamm.http.listener`.',
  },
  'klamm.http.tls': {
    type: boolean,
    default: 'false',
    meaning: 'Whether `klamm.http.listener` speaks HTTPS, with the key store of `ssl.keystore.*`.',
  },
} as const satisfies Record<string, Setting>
