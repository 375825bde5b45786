import type { Description, Field, Message } from './description.js'

/**
 * Between Klamm brokers only. From a follower: how far it has compacted its log. From the leader:
 * how far every replica has. The tag is far above any that Kafka will reach.
 */
const CLEANED_OFFSET: Field = { type: 'int64', versions: '18+', tag: 10_000 }

/** Kafka's protocol, plus the tagged fields that Klamm adds. Others skip a tag that they lack. */
export function withOwnFields(description: Description): Description {
  const fetch = description.apis['Fetch']
  if (fetch === undefined) throw new Error('the description lacks Fetch')
  const request = withCleanedOffset(fetch.request, 'FetchPartition')
  const response = withCleanedOffset(fetch.response, 'PartitionData')
  return { ...description, apis: { ...description.apis, Fetch: { ...fetch, request, response } } }
}

function withCleanedOffset(message: Message, struct: string): Message {
  return { ...message, [struct]: { ...message[struct], cleanedOffset: CLEANED_OFFSET } }
}
