import { ZERO_UUID } from '../../protocol/uuid.js'
import type { IdentifiedPartitions } from '../transaction.js'

/**
 * Transactions name their topics, and a name outlives its topic. If a coordinator and a leader meant
 * different ones, the marker would go to the deleted topic, or nowhere, and the records hang.
 */
export function isMeant(
  topic: { readonly id: string },
  { topicId }: IdentifiedPartitions,
): boolean {
  return topicId === undefined || topicId === ZERO_UUID || topicId === topic.id
}
