export const GROUP_METADATA_TOPIC = '__consumer_offsets'
export const TRANSACTION_STATE_TOPIC = '__transaction_state'

/** The name of Kafka's own metadata log. No topic may have it. */
export const CLUSTER_METADATA_TOPIC = '__cluster_metadata'

const INTERNAL_TOPICS = new Set([
  GROUP_METADATA_TOPIC,
  TRANSACTION_STATE_TOPIC,
  '__share_group_state',
])

/** Leaves room for a dash and five digits in a folder name of 255 bytes. */
export const MAX_TOPIC_NAME_LENGTH = 249

/** Says what is wrong with a topic name, if anything. A name that passes is safe in a path. */
export function checkTopicName(name: string): string | undefined {
  if (name === '') return 'A topic name cannot be empty.'
  if (name === '.' || name === '..') return `A topic name cannot be '${name}'.`
  if (name.length > MAX_TOPIC_NAME_LENGTH) {
    return `A topic name has at most ${MAX_TOPIC_NAME_LENGTH} characters, and this has ${name.length}.`
  }
  if (/[^a-zA-Z0-9._-]/.test(name)) {
    return `A topic name has only ASCII letters, digits, '.', '_' and '-', unlike ${JSON.stringify(name)}.`
  }
  return undefined
}

export function isInternalTopic(name: string): boolean {
  return INTERNAL_TOPICS.has(name)
}
