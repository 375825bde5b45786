// Where a broker's settings come from, and which source wins.
import { BrokerConfig } from '../config/broker-config.js'
import { isSecretSetting, type Settings } from '../config/broker-values.js'
import { impliedListeners, namingVariables, readEnvironment } from '../config/environment.js'
import type { Variables, VariableSetting } from '../config/environment.js'
import type * as Properties from '../config/properties-file.js'
import { HIDDEN, mayHoldSecret } from '../config/secret.js'
import { StartError } from '../config/start-error.js'
import { isKnownSetting } from '../config/unused-settings.js'

/** What `kafka-storage.sh random-uuid` prints. Other software has a CLUSTER_ID too. */
const KAFKA_CLUSTER_ID = /^[\w-]{22}(==)?$/

export interface StartFlags {
  readonly override?: Settings
  readonly port?: number
  readonly dataDir?: string
  readonly brokers?: number
}

/** The file, then the environment, then the flags: each wins over those before it. */
export class StartSettings {
  readonly settings: Settings
  /** No file, variable or override gives a setting. */
  readonly isBare: boolean
  readonly isFileEmpty: boolean
  /** The variables that are in force, with those of their values that are no secret. */
  readonly environment: Settings
  readonly warnings: string[]
  readonly #flags: StartFlags
  readonly #fromVariables: VariableSetting[]
  readonly #clusterId: string | undefined

  constructor(file: string | undefined, flags: StartFlags, variables: Variables) {
    const { override = {}, dataDir } = flags
    const inFile = file === undefined ? {} : readFile(file)
    const environment = readEnvironment(variables)
    const inForce = environment.settings.filter(({ name }) => {
      return !(name in override) && (dataDir === undefined || !/^log\.dirs?$/.test(name))
    })
    const given = { ...inFile, ...asSettings(inForce), ...override }
    const implied = given['listeners']?.trim() ? undefined : impliedListeners(inForce)

    this.#flags = flags
    this.#fromVariables = implied === undefined ? inForce : [...inForce, implied]
    this.settings = { ...given, ...(implied && asSettings([implied])) }
    this.isBare = file === undefined && Object.keys(given).length === 0
    this.isFileEmpty = file !== undefined && Object.keys(inFile).length === 0
    this.warnings = [...environment.warnings]
    this.#clusterId = this.#clusterIdOf(variables['CLUSTER_ID']?.trim())
    this.environment = {
      ...(this.#clusterId !== undefined && { CLUSTER_ID: this.#clusterId }),
      ...Object.fromEntries(inForce.map((setting) => [setting.variable, shownValue(setting)])),
    }
  }

  /** Throws a StartError for a wrong setting. */
  config(settings = this.settings): BrokerConfig {
    const shortcuts = { ...this.#flags, clusterId: this.#clusterId }
    try {
      return BrokerConfig.from(settings, shortcuts)
    } catch (error) {
      throw this.explainError(error)
    }
  }

  /** Names the variables behind the settings that a message speaks of. */
  explain(message: string): string {
    return namingVariables(message, this.#fromVariables)
  }

  explainError(error: unknown): unknown {
    if (!(error instanceof Error)) return error
    const message = this.explain(error.message)
    return message === error.message ? error : new StartError(message, { cause: error })
  }

  /**
   * A cluster of several brokers makes its own id, as Kafka's does on ZooKeeper: one that is copied
   * between compose files would let a broker take an emptied ensemble for its own.
   */
  #clusterIdOf(text: string | undefined): string | undefined {
    const isLone = this.#flags.brokers === undefined && !this.settings['zookeeper.connect']?.trim()
    if (!text || !isLone) return undefined
    if (KAFKA_CLUSTER_ID.test(text)) return text
    if ('process.roles' in this.settings) {
      this.warnings.push('CLUSTER_ID is ignored, as it is not 22 characters of base64url.')
    }
    return undefined
  }
}

/** Loaded here, so that a start without a file does not wait for the parser. */
function readFile(file: string): Settings {
  const { readPropertiesFile }: typeof Properties = require('../config/properties-file.js')
  return readPropertiesFile(file)
}

/** A setting that Klamm does not know may be anything. */
function shownValue({ name, value }: VariableSetting): string {
  return !isKnownSetting(name) || isSecretSetting(name) || mayHoldSecret(value) ? HIDDEN : value
}

function asSettings(settings: readonly VariableSetting[]): Settings {
  return Object.fromEntries(settings.map(({ name, value }) => [name, value]))
}
