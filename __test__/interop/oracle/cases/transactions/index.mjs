import * as addOffsetsToTxn from './add-offsets-to-txn.mjs'
import * as addPartitionsToTxn from './add-partitions-to-txn.mjs'
import * as describeTransactions from './describe-transactions.mjs'
import * as endTxn from './end-txn.mjs'
import * as listTransactions from './list-transactions.mjs'
import * as writeTxnMarkers from './write-txn-markers.mjs'

export const FILES = [
  addOffsetsToTxn,
  addPartitionsToTxn,
  describeTransactions,
  endTxn,
  listTransactions,
  writeTxnMarkers,
]
