import { ANONYMOUS_IS_SUPER } from '../support/acls.mjs'
import { SCRAM_MODULE } from '../support/sasl.mjs'

/** The broker's date in every fixture. Before then, nothing in one expires or times out. */
export const MADE_AT_MS = Date.UTC(2200, 0, 1)

/** Types of resource in the APIs for settings. */
export const [TOPIC, BROKER, GROUP] = [2, 4, 32]

/** Of the broker that makes a fixture, and of the one that opens it. */
export const SETTINGS = {
  ...ANONYMOUS_IS_SUPER,
  listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
  'sasl.enabled.mechanisms': 'SCRAM-SHA-256,SCRAM-SHA-512',
  'listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config': `${SCRAM_MODULE} required;`,
  'listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config': `${SCRAM_MODULE} required;`,
  'klamm.initial.users': 'SCRAM-SHA-256=[name=gone,password=gone]',
  'group.initial.rebalance.delay.ms': 0,
  'group.consumer.session.timeout.ms': 300_000,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
}
