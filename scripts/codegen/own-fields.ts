import type { Description, Field, Message } from './description.js'

/**
 * Between Klamm brokers only. From a follower: how far it has compacted its log. From the leader:
 * how far every replica has. The tag is far above any that Kafka will reach.
 */
const CLEANED_OFFSET: Field = { type: 'int64', versions: '18+', tag: 10_000 }

/**
 * In `__transaction_state`: the epoch that goes with `previousProducerId`. Kafka keeps it in memory
 * only, and so fences a producer whose retry of a bump reaches a new coordinator.
 */
const PREVIOUS_PRODUCER_EPOCH: Field = { type: 'int16', versions: '1+', tag: 10_000, default: '-1' }

/** Kafka's protocol, plus the tagged fields that Klamm adds. Others skip a tag that they lack. */
export function withOwnFields(description: Description): Description {
  const fetch = description.apis['Fetch']
  const transaction = description.formats['TransactionLogValue']
  if (!fetch || !transaction) throw new Error('the description lacks Fetch or TransactionLogValue')
  const request = withFields(fetch.request, 'FetchPartition', { cleanedOffset: CLEANED_OFFSET })
  const response = withFields(fetch.response, 'PartitionData', { cleanedOffset: CLEANED_OFFSET })
  const message = withFields(transaction.message, 'TransactionLogValue', {
    previousProducerEpoch: PREVIOUS_PRODUCER_EPOCH,
  })
  return {
    ...description,
    apis: { ...description.apis, Fetch: { ...fetch, request, response } },
    formats: { ...description.formats, TransactionLogValue: { ...transaction, message } },
  }
}

function withFields(message: Message, struct: string, fields: Record<string, Field>): Message {
  return { ...message, [struct]: { ...message[struct], ...fields } }
}
