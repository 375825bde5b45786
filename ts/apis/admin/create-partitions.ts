import { CreatePartitionsApi } from '../../protocol/generated/apis.js'
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
} from '../../protocol/generated/create-partitions.js'
import type { ApiHandler } from '../handler.js'

/** Answers only once this broker serves the new partitions. */
export const createPartitionsHandler: ApiHandler<
  CreatePartitionsRequest,
  CreatePartitionsResponse
> = {
  api: CreatePartitionsApi,
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.createPartitions(request))
  },
}
