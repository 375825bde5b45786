import type { Controller } from './controller.js'
import type { ControllerChannel } from './messages.js'

/**
 * The channel to a controller in this thread. It copies each message, as a worker's port or a
 * socket would, so the two sides never share an object.
 */
export function localChannel(controller: Pick<Controller, 'handle'>): ControllerChannel {
  return {
    send: async (operation, request) =>
      structuredClone(await controller.handle(operation, structuredClone(request))),
  }
}
