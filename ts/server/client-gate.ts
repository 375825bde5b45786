import type { BrokerContext, Exchange } from '../apis/handler.js'
import type { AnyHandler } from '../apis/registry.js'
import { BROKER_CLIENT_ID_PREFIX } from '../native/peers.js'
import type { Dispatcher } from './dispatcher.js'

/** Holds clients' requests back until `admitted` resolves. Other brokers are served meanwhile. */
export function holdClients(dispatcher: Dispatcher, admitted: Promise<void>): void {
  const gate = {
    handle(
      handler: AnyHandler,
      request: unknown,
      exchange: Exchange<unknown>,
      broker: BrokerContext,
    ) {
      const proceed = () => handler.handle(request, exchange, broker)
      if (exchange.clientId?.startsWith(BROKER_CLIENT_ID_PREFIX)) return proceed()
      return exchange.hold(admitted, proceed, undefined)
    },
  }
  dispatcher.interceptor = gate
  void admitted.then(() => {
    if (dispatcher.interceptor === gate) dispatcher.interceptor = undefined
  })
}
