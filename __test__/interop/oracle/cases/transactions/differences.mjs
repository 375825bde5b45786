import { isDeepStrictEqual } from 'node:util'

import { objectsIn } from '../../conversation.mjs'

export const REPEATED_NAME = {
  name: 'A transactional id or its partition twice in one request',
  adapt({ answer }) {
    for (const object of objectsIn(answer)) {
      for (const list of ['transactionStates', 'resultsByPartition']) {
        if (!(list in object)) continue
        object[list] = object[list].filter((one, at, all) => {
          return all.findIndex((other) => isDeepStrictEqual(one, other)) === at
        })
      }
    }
  },
}

export const STALE_RENEWAL = {
  name: 'An old epoch renewed during a transaction',
  /** The case describes the transaction first and last. */
  adapt(entry, transcript) {
    if (entry === transcript.at(-1)) entry.answer = transcript[0].answer
  },
}

export const NO_RETRY_ACROSS_GENERATIONS = {
  name: 'An old epoch after a transaction of the first generation',
  adapt: ({ answer }) =>
    Object.assign(answer, { errorCode: 'PRODUCER_FENCED', producerId: -1n, producerEpoch: -1 }),
}

export const COMMIT_AFTER_TIMEOUT = {
  name: 'A commit that comes after the timeout has aborted its transaction',
  /** The case sends that commit first. */
  adapt(entry, transcript) {
    const isFirst = entry === transcript.find(({ api }) => api === 'EndTxn')
    if (isFirst && entry.answer.errorCode === 'INVALID_TXN_STATE') {
      entry.answer.errorCode = 'PRODUCER_FENCED'
    }
  },
}

export const NO_PRODUCER_ID = {
  name: 'A transactional batch without a producer id',
  adapt({ answer }) {
    const refusal = { errorCode: 'INVALID_PRODUCER_ID_MAPPING', baseOffset: -1, logStartOffset: -1 }
    Object.assign(answer.responses[0].partitionResponses[0], refusal)
  },
}

export const ABORTED_BEYOND_RECORDS = {
  name: 'Aborted transactions beyond the fetched records',
  /** The case fetches all that is stable. */
  adapt({ api, answer }) {
    if (api !== 'Fetch') return
    for (const partition of answer.responses[0].partitions) {
      partition.abortedTransactions = partition.abortedTransactions.filter(
        ({ firstOffset }) => firstOffset < partition.lastStableOffset,
      )
    }
  },
}

export const ABORTED_BY_FIRST_OFFSET = {
  name: 'The order of aborted transactions',
  adapt({ answer }) {
    for (const partition of answer.responses[0].partitions) {
      partition.abortedTransactions &&= partition.abortedTransactions.toSorted(
        (a, b) => a.firstOffset - b.firstOffset,
      )
    }
  },
}
