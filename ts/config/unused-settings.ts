import { closest, distance } from 'fastest-levenshtein'
import { quoted } from '../logging/printable.js'
import { ALL_BROKER_SETTINGS, namesOf, type Settings, splitOverride } from './broker-values.js'
import { KAFKA_ONLY_SETTINGS } from './kafka-only-settings.js'
import { REFUSED_SETTINGS } from './refusals.js'
import { isPlainlyAName } from './secret.js'
import { STORED_TOPIC_SETTINGS, TOPIC_SETTINGS, type TopicSetting } from './topic-settings.js'

/** At this distance no setting of Kafka's is taken for a misspelling of one of ours, but for one. */
const MISSPELLING_EDITS_MAX = 2
const KAFKA_LOOKALIKE = 'replica.fetch.min.bytes'

/** Kafka dropped these in 3.0. Older files give the broker's address by nothing else. */
const SUCCESSORS: ReadonlyMap<string, string> = new Map([
  ['port', 'listeners'],
  ['host.name', 'listeners'],
  ['advertised.port', 'advertised.listeners'],
  ['advertised.host.name', 'advertised.listeners'],
])

const KNOWN_NAMES = [
  ...[...ALL_BROKER_SETTINGS].flatMap(([name, setting]) => namesOf(name, setting)),
  ...Object.keys(REFUSED_SETTINGS).map((name) => ({ name })),
].map(({ name }) => name)

const STORED_ONLY_NAMES = Object.values<TopicSetting>(STORED_TOPIC_SETTINGS)
  .flatMap((setting) =>
    setting.brokerName === undefined ? [] : namesOf(setting.brokerName, setting),
  )
  .map(({ name }) => name)

/**
 * Names each setting that has no effect, once. A likely mistake gets a warning of its own; the rest
 * share one, so that a file written for Kafka stays quiet. Values are left out: some are passwords.
 */
export function warnOfUnusedSettings(settings: Settings): string[] {
  const mistakes: string[] = []
  const others: string[] = []
  let unnamed = 0
  for (const [name, value] of Object.entries(settings)) {
    const isKnown = isKnownSetting(name)
    if (isKnown && !STORED_ONLY_NAMES.includes(name)) continue
    const meant = isKnown ? undefined : likelyMeant(name)
    if (meant !== undefined) {
      mistakes.push(
        `${quoted(name)} is not a broker setting and is ignored. Did you mean ${meant}?`,
      )
    } else if (isKnown || KAFKA_ONLY_SETTINGS.includes(name) || isPlainlyAName(name, value)) {
      others.push(name)
    } else {
      unnamed++
    }
  }
  if (unnamed > 0) {
    mistakes.push(
      `Entries that look like no setting are ignored (${unnamed}), and not shown as they may be ` +
        'secrets. Check for a value that runs over several lines without a backslash.',
    )
  }
  if (others.length === 0) return mistakes
  return [...mistakes, `These settings have no effect in Klamm: ${others.join(', ')}.`]
}

/** Klamm reads it, if only to refuse it. */
export function isKnownSetting(name: string): boolean {
  return KNOWN_NAMES.includes(name) || splitOverride(name) !== undefined
}

/** For a name that Klamm does not know. */
export function likelyMeant(name: string): string | undefined {
  if (SUCCESSORS.has(name)) return SUCCESSORS.get(name)
  if (name === KAFKA_LOOKALIKE) return undefined
  const topicSetting = Object.entries<TopicSetting>(TOPIC_SETTINGS).find(([key]) => key === name)
  if (topicSetting !== undefined) return topicSetting[1].brokerName
  // Container images spell a setting as KAFKA_NUM_IO_THREADS.
  const plain = name
    .toLowerCase()
    .replace(/^kafka_/, '')
    .replaceAll('_', '.')
  const candidate = closest(plain, KNOWN_NAMES)
  return distance(plain, candidate) <= MISSPELLING_EDITS_MAX ? candidate : undefined
}
