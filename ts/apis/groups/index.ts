import type { ApiHandler } from '../handler.js'
import { consumerGroupDescribeHandler } from './consumer-group-describe.js'
import { consumerGroupHeartbeatHandler } from './consumer-group-heartbeat.js'
import { deleteGroupsHandler } from './delete-groups.js'
import { describeGroupsHandler } from './describe-groups.js'
import { heartbeatHandler } from './heartbeat.js'
import { joinGroupHandler } from './join-group.js'
import { leaveGroupHandler } from './leave-group.js'
import { listGroupsHandler } from './list-groups.js'
import { offsetCommitHandler } from './offset-commit.js'
import { offsetDeleteHandler } from './offset-delete.js'
import { offsetFetchHandler } from './offset-fetch.js'
import { syncGroupHandler } from './sync-group.js'

export const GROUP_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  consumerGroupDescribeHandler,
  consumerGroupHeartbeatHandler,
  deleteGroupsHandler,
  describeGroupsHandler,
  heartbeatHandler,
  joinGroupHandler,
  leaveGroupHandler,
  listGroupsHandler,
  offsetCommitHandler,
  offsetDeleteHandler,
  offsetFetchHandler,
  syncGroupHandler,
]
