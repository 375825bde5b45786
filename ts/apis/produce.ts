import { ProduceApi } from '../protocol/generated/apis.js'
import type { ProduceRequest, ProduceResponse } from '../protocol/generated/produce.js'
import type { ApiHandler } from './handler.js'
import { ProduceOperation } from './produce-operation.js'
import type * as Transactional from './produce-transactional.js'

let transactional: typeof Transactional | undefined

export const produceHandler: ApiHandler<ProduceRequest, ProduceResponse> = {
  api: ProduceApi,
  access: 'inHandler',

  handle(request, exchange, broker) {
    const { transactionalId } = request
    if (transactionalId === null) return new ProduceOperation(request, exchange, broker).start()
    const { TransactionalProduce }: typeof Transactional =
      (transactional ??= require('./produce-transactional.js'))
    new TransactionalProduce(transactionalId, request, exchange, broker).start()
  },
}
