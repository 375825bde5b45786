import { AclOperation } from '../protocol/acl.js'
import {
  AwaitedMembersApi,
  type AwaitedMembersResponse,
  BrokerFiguresApi,
  type BrokerFiguresResponse,
} from '../protocol/console-apis.js'
import { ErrorCode } from '../protocol/errors.js'
import { onCluster, onGroup } from './access/checks.js'
import { askGroup } from './groups/coordinate.js'
import type { ApiHandler } from './handler.js'

/** It needs the right that DescribeLogDirs needs, which tells more. */
export const brokerFiguresHandler: ApiHandler<object, BrokerFiguresResponse> = {
  api: BrokerFiguresApi,
  access: onCluster(AclOperation.DESCRIBE, (errorCode) => ({ errorCode })),
  handle: (_request, exchange, broker) =>
    exchange.respond({ errorCode: ErrorCode.NONE, figures: broker.figures() }),
}

const refusal = (errorCode: number) => ({ errorCode, memberIds: [], count: 0 })

/** It names only members that DescribeGroups shows with the same right. */
export const awaitedMembersHandler: ApiHandler<{ groupId: string }, AwaitedMembersResponse> = {
  api: AwaitedMembersApi,
  access: onGroup(AclOperation.DESCRIBE, refusal),
  handle: ({ groupId }, exchange, broker) =>
    askGroup<AwaitedMembersResponse>(exchange, broker, {
      groupId,
      ask: (shard, call) => shard.awaitedMembers(groupId, call),
      refusal,
    }),
}
