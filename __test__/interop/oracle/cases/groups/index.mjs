import * as consumerGroupDescribe from './consumer-group-describe.mjs'
import * as consumerGroupHeartbeat from './consumer-group-heartbeat.mjs'
import * as deleteGroups from './delete-groups.mjs'
import * as describeGroups from './describe-groups.mjs'
import { MAX_GROUP_SIZE, SHORT_TIMEOUT_MS } from './group.mjs'
import * as heartbeat from './heartbeat.mjs'
import * as joinGroup from './join-group.mjs'
import * as leaveGroup from './leave-group.mjs'
import * as listGroups from './list-groups.mjs'
import * as offsetCommit from './offset-commit.mjs'
import * as offsetDelete from './offset-delete.mjs'
import * as offsetFetch from './offset-fetch.mjs'
import * as syncGroup from './sync-group.mjs'
import * as txnOffsetCommit from './txn-offset-commit.mjs'

export const FILES = [
  consumerGroupDescribe,
  consumerGroupHeartbeat,
  deleteGroups,
  describeGroups,
  heartbeat,
  joinGroup,
  leaveGroup,
  listGroups,
  offsetCommit,
  offsetDelete,
  offsetFetch,
  syncGroup,
  txnOffsetCommit,
]

export const CONFIG = {
  'group.min.session.timeout.ms': SHORT_TIMEOUT_MS,
  'group.max.size': MAX_GROUP_SIZE,
  'group.consumer.max.size': MAX_GROUP_SIZE,
  // By default Kafka assigns at most once a second, so that its answers depend on the time.
  'group.consumer.assignment.interval.ms': 0,
}
