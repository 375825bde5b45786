// Kafka stores any name that is set on a broker, and removes any name without complaint, so a
// mistyped one has to be caught here.
import { CLIENT_ONLY_SETTINGS } from '../../config/broker-defaults.js'
import { hasListenerPrefix } from '../../config/listener-prefix.js'
import { TOPIC_SETTINGS, type TopicSetting } from '../../config/topic-settings.js'
import { didYouMean } from '../../logging/did-you-mean.js'
import { quoted } from '../../logging/printable.js'

/** A topic's setting, and the broker's setting that gives its default. */
const PAIRS = Object.entries<TopicSetting>(TOPIC_SETTINGS).map(([topic, { brokerName }]) => {
  return { topic, broker: brokerName }
})

export class UnknownSettingError extends Error {
  override readonly name = 'UnknownSettingError'
}

/** `known` is what the cluster has described. Without a topic to describe, it is Klamm's list. */
export function checkTopicSettingNames(
  names: Iterable<string>,
  known: readonly string[] = Object.keys(TOPIC_SETTINGS),
): void {
  for (const name of names) {
    if (known.includes(name)) continue
    throw unknown(name, 'topic', known, PAIRS.find(({ broker }) => broker === name)?.topic)
  }
}

export function checkBrokerSettingNames(
  names: Iterable<string>,
  described: readonly string[],
): void {
  // Throttles and their like are described only while they are set.
  const known = [...described, ...CLIENT_ONLY_SETTINGS.keys()]
  for (const name of names) {
    // Kafka has a set of settings for each listener, and describes only those that are set.
    if (known.includes(name) || hasListenerPrefix(name)) continue
    throw unknown(name, 'broker', known, PAIRS.find(({ topic }) => topic === name)?.broker)
  }
}

function unknown(name: string, kind: string, known: readonly string[], counterpart?: string) {
  const hint = counterpart ? ` Did you mean ${quoted(counterpart)}?` : didYouMean(name, known)
  return new UnknownSettingError(`${quoted(name)} is not a ${kind} setting.${hint}`)
}
