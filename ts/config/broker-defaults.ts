import { quoted } from '../logging/printable.js'
import type { Settings } from './broker-values.js'
import { checkClientValue, type Setting } from './setting.js'
import { STORED_BROKER_SETTINGS } from './stored-broker-settings.js'
import { THROTTLE_SETTINGS } from './throttle-settings.js'
import { TOPIC_SETTINGS_BY_BROKER_NAME } from './topic-settings.js'

/** The throttles and defaults for topics that clients have set on a running broker, under the broker's names. */
export interface BrokerDefaults {
  readonly ofBroker: Settings
  /** Set for every broker. They yield to `ofBroker`. */
  readonly ofCluster: Settings
}

export const NO_BROKER_DEFAULTS: BrokerDefaults = { ofBroker: {}, ofCluster: {} }

/** Only a client can set these, and a broker describes them only while they are set. */
export const CLIENT_ONLY_SETTINGS: ReadonlyMap<string, Setting> = new Map([
  ...THROTTLE_SETTINGS,
  ...STORED_BROKER_SETTINGS,
])

/** Gives the reason why a client may not set these for a broker, if there is one. */
export function checkBrokerDefaults(defaults: ReadonlyMap<string, string>): string | undefined {
  for (const [name, text] of defaults) {
    const setting = TOPIC_SETTINGS_BY_BROKER_NAME.get(name) ?? CLIENT_ONLY_SETTINGS.get(name)
    if (setting === undefined) {
      return (
        `${quoted(name)} cannot be set on a running broker. Only the replication throttles and the ` +
        'defaults for topics can, each under its first name, such as log.retention.ms.'
      )
    }
    const fault = checkClientValue(name, setting, text)
    if (fault !== undefined) return fault
  }
  return undefined
}
