import { ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { Caller } from '../access/caller.js'
import type { BrokerContext, Exchange } from '../handler.js'
import { askGroups, type GroupQuestion } from './coordinate.js'
import { limitRepeats } from './repeats.js'

/** What DescribeGroups and ConsumerGroupDescribe share. */
export function describeEach<
  Group extends { groupId: string; errorCode: number; authorizedOperations: number },
>(
  exchange: Exchange<{ throttleTimeMs: number; groups: Group[] }>,
  broker: BrokerContext,
  questions: readonly GroupQuestion<Group>[],
  includeOperations: boolean,
): void | Promise<void> {
  const asked = limitRepeats(questions, ({ groupId }) => groupId)
  const caller = new Caller(exchange, broker)
  const withOperations = (group: Group): Group =>
    includeOperations && group.errorCode === ErrorCode.NONE
      ? { ...group, authorizedOperations: caller.operationsOn(ResourceType.GROUP, group.groupId) }
      : group
  return askGroups(exchange, broker, asked, (groups) => ({
    throttleTimeMs: 0,
    groups: groups.map(withOperations),
  }))
}
