import * as apis from '../../protocol/generated/apis.js'
import type { ApiHandler } from '../handler.js'
import { onFirstUse } from '../on-first-use.js'

export const GROUP_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  onFirstUse(
    apis.ConsumerGroupDescribeApi,
    () => require('./consumer-group-describe.js').consumerGroupDescribeHandler,
  ),
  onFirstUse(
    apis.ConsumerGroupHeartbeatApi,
    () => require('./consumer-group-heartbeat.js').consumerGroupHeartbeatHandler,
  ),
  onFirstUse(apis.DeleteGroupsApi, () => require('./delete-groups.js').deleteGroupsHandler),
  onFirstUse(apis.DescribeGroupsApi, () => require('./describe-groups.js').describeGroupsHandler),
  onFirstUse(apis.HeartbeatApi, () => require('./heartbeat.js').heartbeatHandler),
  onFirstUse(apis.JoinGroupApi, () => require('./join-group.js').joinGroupHandler),
  onFirstUse(apis.LeaveGroupApi, () => require('./leave-group.js').leaveGroupHandler),
  onFirstUse(apis.ListGroupsApi, () => require('./list-groups.js').listGroupsHandler),
  onFirstUse(apis.OffsetCommitApi, () => require('./offset-commit.js').offsetCommitHandler),
  onFirstUse(apis.OffsetDeleteApi, () => require('./offset-delete.js').offsetDeleteHandler),
  onFirstUse(apis.OffsetFetchApi, () => require('./offset-fetch.js').offsetFetchHandler),
  onFirstUse(apis.SyncGroupApi, () => require('./sync-group.js').syncGroupHandler),
  onFirstUse(
    apis.TxnOffsetCommitApi,
    () => require('./txn-offset-commit.js').txnOffsetCommitHandler,
  ),
]
