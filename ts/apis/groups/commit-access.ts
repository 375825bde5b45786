// Who may commit offsets, in a transaction or outside one.

import { AclOperation } from '../../protocol/acl.js'
import type {
  OffsetCommitResponse,
  OffsetCommitResponseTopic,
} from '../../protocol/generated/offset-commit.js'
import type { Check } from '../access/access.js'
import { inOrder, itemByItem, onGroup } from '../access/checks.js'

interface Topic {
  readonly name: string
  readonly topicId: string
  readonly partitions: readonly { readonly partitionIndex: number }[]
}

interface Commit {
  readonly groupId: string
  readonly topics: readonly Topic[]
}

/** READ on the group, and on each topic. */
export function commitAccess<Request extends Commit>(
  firstVersionWithTopicIds: number,
): Check<Request, OffsetCommitResponse> {
  return inOrder(
    onGroup(AclOperation.READ, failedCommit),
    itemByItem(
      'topics',
      'topics',
      (topic, caller) => {
        const byId = caller.version >= firstVersionWithTopicIds
        const errorCode = caller.topicRefusal(AclOperation.READ, topic, byId)
        return errorCode === undefined ? undefined : failedTopic(topic, errorCode)
      },
      'first',
    ),
  )
}

export function failedCommit(errorCode: number, { topics }: Commit): OffsetCommitResponse {
  return { throttleTimeMs: 0, topics: topics.map((topic) => failedTopic(topic, errorCode)) }
}

export function failedTopic(
  { name, topicId, partitions }: Topic,
  errorCode: number,
): OffsetCommitResponseTopic {
  return {
    name,
    topicId,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
  }
}
