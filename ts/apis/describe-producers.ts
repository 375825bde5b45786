import { checkTopicName } from '../metadata/topic-name.js'
import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { DescribeProducersApi } from '../protocol/generated/apis.js'
import type {
  DescribeProducersRequest,
  DescribeProducersResponse,
  PartitionResponse,
} from '../protocol/generated/describe-producers.js'
import { NO_LEADER_EPOCH } from '../replication/partition.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import { itemByItem } from './access/checks.js'
import { denial } from './access/denial.js'
import type { ApiHandler } from './handler.js'
import { answerInTurn } from './in-turn.js'

/** As many as one partition can have. */
const MAX_PRODUCERS = 100_000

export const describeProducersHandler: ApiHandler<
  DescribeProducersRequest,
  DescribeProducersResponse
> = {
  api: DescribeProducersApi,
  access: itemByItem('topics', 'topics', ({ name, partitionIndexes }, caller) => {
    // No topic can have such a name, and the handler says so.
    if (checkTopicName(name) || caller.mayOnTopic(AclOperation.READ, name)) return undefined
    const refusal = { ...denial(ErrorCode.TOPIC_AUTHORIZATION_FAILED), activeProducers: [] }
    return {
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex, ...refusal })),
    }
  }),

  async handle(request, exchange, { replicas }) {
    const budget = { producers: MAX_PRODUCERS }
    const topics = await answerInTurn(request.topics, async ({ name, partitionIndexes }) => ({
      name,
      partitions: await answerInTurn(partitionIndexes, (index) =>
        describe(replicas, name, index, budget),
      ),
    }))
    exchange.respond({ throttleTimeMs: 0, topics })
  },
}

async function describe(
  replicas: ReplicaManager,
  topic: string,
  partitionIndex: number,
  budget: { producers: number },
): Promise<PartitionResponse> {
  const nothing = { partitionIndex, errorMessage: null, activeProducers: [] }
  const errorMessage = checkTopicName(topic)
  if (errorMessage !== undefined) {
    return { ...nothing, errorCode: ErrorCode.INVALID_TOPIC_EXCEPTION, errorMessage }
  }
  const partition = replicas.leader(topic, partitionIndex, NO_LEADER_EPOCH)
  if (typeof partition === 'number') return { ...nothing, errorCode: partition }
  if (budget.producers <= 0) {
    const reason = `The response has reached ${MAX_PRODUCERS} producers. Ask for fewer partitions.`
    return { ...nothing, errorCode: ErrorCode.POLICY_VIOLATION, errorMessage: reason }
  }
  const activeProducers = await partition.log.producers()
  budget.producers -= activeProducers.length
  return { ...nothing, errorCode: ErrorCode.NONE, activeProducers }
}
