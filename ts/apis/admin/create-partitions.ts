import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { CreatePartitionsApi } from '../../protocol/generated/apis.js'
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
} from '../../protocol/generated/create-partitions.js'
import { inOrder, itemByItem, withoutRepeats } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

/** Answers only once this broker serves the new partitions. */
export const createPartitionsHandler: ApiHandler<
  CreatePartitionsRequest,
  CreatePartitionsResponse
> = {
  api: CreatePartitionsApi,
  access: inOrder(
    withoutRepeats(
      'topics',
      'results',
      ({ name }) => name,
      ({ name }, failure) => ({ name, ...failure }),
      'first',
    ),
    itemByItem(
      'topics',
      'results',
      ({ name }, caller) =>
        caller.mayOnTopic(AclOperation.ALTER, name)
          ? undefined
          : { name, ...denial(ErrorCode.TOPIC_AUTHORIZATION_FAILED) },
      'first',
    ),
  ),
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.createPartitions(request))
  },
}
