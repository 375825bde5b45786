import { withGroupOperations } from '../authorized-operations.js'
import type { BrokerContext, Exchange } from '../handler.js'
import { askGroups, type GroupQuestion } from './coordinate.js'
import { limitRepeats } from './repeats.js'

/** What DescribeGroups and ConsumerGroupDescribe share. */
export function describeEach<Group extends { errorCode: number; authorizedOperations: number }>(
  exchange: Exchange<{ throttleTimeMs: number; groups: Group[] }>,
  broker: BrokerContext,
  questions: readonly GroupQuestion<Group>[],
  includeOperations: boolean,
): void | Promise<void> {
  const asked = limitRepeats(questions, ({ groupId }) => groupId)
  return askGroups(exchange, broker, asked, (groups) => ({
    throttleTimeMs: 0,
    groups: groups.map((group) => withGroupOperations(group, includeOperations)),
  }))
}
