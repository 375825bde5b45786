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

/** From a partition's leader: only a coordinator with this epoch or a later one may answer. */
const COORDINATOR_EPOCH: Field = { type: 'int32', versions: '4+', tag: 10_000, default: '-1' }

/** Between brokers: which topic of that name is meant, since either may lag behind a deletion. */
const topicIdFrom = (version: number): Field => ({
  type: 'uuid',
  versions: `${version}+`,
  tag: 10_000,
})

/** With these two a leader tells a marker that its coordinator has given up on and sent again. */
const ATTEMPT: Field = { type: 'int64', versions: '1+', tag: 10_000, default: '-1' }
const LEADER_EPOCHS: Field = { type: '[]int32', versions: '1+', tag: 10_001 }

/** Kafka's protocol, plus the tagged fields that Klamm adds. Others skip a tag that they lack. */
export function withOwnFields(description: Description): Description {
  const fetch = description.apis['Fetch']
  const transaction = description.formats['TransactionLogValue']
  const add = description.apis['AddPartitionsToTxn']
  const markers = description.apis['WriteTxnMarkers']
  if (!fetch || !transaction || !add || !markers) {
    throw new Error('the description lacks a message that has fields of our own')
  }
  const request = withFields(fetch.request, 'FetchPartition', { cleanedOffset: CLEANED_OFFSET })
  const response = withFields(fetch.response, 'PartitionData', { cleanedOffset: CLEANED_OFFSET })
  const message = withFields(transaction.message, 'TransactionLogValue', {
    previousProducerEpoch: PREVIOUS_PRODUCER_EPOCH,
  })
  const addRequest = withFields(
    withFields(add.request, 'AddPartitionsToTxnTopic', { topicId: topicIdFrom(4) }),
    'AddPartitionsToTxnTransaction',
    { coordinatorEpoch: COORDINATOR_EPOCH },
  )
  const markersRequest = withFields(
    withFields(markers.request, 'WritableTxnMarker', { attempt: ATTEMPT }),
    'WritableTxnMarkerTopic',
    { topicId: topicIdFrom(1), leaderEpochs: LEADER_EPOCHS },
  )
  return {
    ...description,
    apis: {
      ...description.apis,
      Fetch: { ...fetch, request, response },
      AddPartitionsToTxn: { ...add, request: addRequest },
      WriteTxnMarkers: { ...markers, request: markersRequest },
    },
    formats: { ...description.formats, TransactionLogValue: { ...transaction, message } },
  }
}

function withFields(message: Message, struct: string, fields: Record<string, Field>): Message {
  return { ...message, [struct]: { ...message[struct], ...fields } }
}
