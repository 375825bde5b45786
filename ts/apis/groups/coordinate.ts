// What the group handlers share: the way from a request to the shards of its groups, and back.

import type { GroupShard } from '../../groups/group-shard.js'
import type { Call, Outcome } from '../../coordinator/outcome.js'
import type { Operation } from '../../coordinator/operation.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import { type AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { Caller } from '../access/caller.js'
import { autoCreateTopics } from '../auto-create-topics.js'
import type { BrokerContext, Exchange } from '../handler.js'

export interface Question<Answer> {
  readonly ask: (shard: GroupShard, call: Call<Answer>) => Outcome
  /** The answer when the shard gives none, as when another broker has it. */
  readonly refusal: (errorCode: number) => Answer
  /** Fits the shard's answer to the version of the request. */
  readonly adapt?: (answer: Answer) => Answer
}

export interface GroupQuestion<Answer> extends Question<Answer> {
  readonly groupId: string
}

/** For `itemByItem`: the question's own refusal, if the caller lacks the right on its group. */
export function groupRefusal<Answer>(
  operation: AclOperation,
  { groupId, refusal }: GroupQuestion<Answer>,
  caller: Caller,
): Answer | undefined {
  return caller.may(operation, ResourceType.GROUP, groupId)
    ? undefined
    : refusal(ErrorCode.GROUP_AUTHORIZATION_FAILED)
}

/** Responds with the answer of the group's shard. */
export function askGroup<Response>(
  exchange: Exchange<Response>,
  broker: BrokerContext,
  question: GroupQuestion<Response>,
  onDisconnect?: () => void,
): void | Promise<void> {
  const operation = operationOf(exchange, question, (response) => exchange.respond(response))
  const run = () => broker.groups.run(question.groupId, operation)
  return withOffsetsTopic(exchange, broker, run, onDisconnect)
}

/**
 * As `askGroup`, for an answer that waits for other members. A client that leaves frees its request
 * at once; in production its member stays until its deadline, as in Kafka.
 */
export function askGroupAndWait<Response>(
  exchange: Exchange<Response>,
  broker: BrokerContext,
  question: GroupQuestion<Response>,
): void | Promise<void> {
  const release = () => exchange.respond(question.refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE))
  return askGroup(exchange, broker, question, release)
}

/** Responds when every group has answered. The answers are in the order of the questions. */
export function askGroups<Answer, Response>(
  exchange: Exchange<Response>,
  broker: BrokerContext,
  questions: readonly GroupQuestion<Answer>[],
  combine: (answers: Answer[]) => Response,
): void | Promise<void> {
  if (questions.length === 0) return exchange.respond(combine([]))
  const answers = Array.from<Answer>({ length: questions.length })
  let left = questions.length
  return withOffsetsTopic(exchange, broker, () => {
    for (const [index, question] of questions.entries()) {
      const collect = (answer: Answer) => {
        answers[index] = answer
        if (--left === 0) exchange.respond(combine(answers))
      }
      broker.groups.run(question.groupId, operationOf(exchange, question, collect))
    }
  })
}

export function operationOf<Answer>(
  { version, clientId, connection }: Exchange<never>,
  { ask, refusal, adapt }: Question<Answer>,
  onAnswer: (answer: Answer) => void,
): Operation<GroupShard, Answer> {
  return {
    version,
    clientId: clientId ?? '',
    clientHost: `/${connection.clientHost}`,
    apply: ask,
    send: adapt ? (answer) => onAnswer(adapt(answer)) : onAnswer,
    fail: (errorCode) => onAnswer(refusal(errorCode)),
  }
}

/** A client that has not asked FindCoordinator first must not find the topic missing either. */
function withOffsetsTopic(
  exchange: Exchange<never>,
  broker: BrokerContext,
  run: () => void,
  onDisconnect?: () => void,
): void | Promise<void> {
  const exists = broker.metadata.image.topicByName(GROUP_METADATA_TOPIC) !== undefined
  if (exists) run()
  exchange.park(onDisconnect)
  if (!exists) return autoCreateTopics([GROUP_METADATA_TOPIC], broker).then(run)
}
