import type { Settings } from './broker-values.js'

/** The defaults for topics that clients have set on a running broker, under the broker's names. */
export interface BrokerDefaults {
  readonly ofBroker: Settings
  /** Set for every broker. They yield to `ofBroker`. */
  readonly ofCluster: Settings
}
