import { parentPort } from 'node:worker_threads'
import { meetAt } from './barrier.js'
import { answer, sendable } from './calls.js'
import type { ToHost, ToWorker } from './messages.js'

export interface Service<Ready, Calls> {
  readonly ready: Ready
  readonly calls: Calls
  /** Resolves after it has stopped itself. */
  readonly failure?: Promise<Error>
  stop(isWithOthers: boolean): Promise<void>
}

/** The worker's end of a ServiceThread. The signal tells of a stop that comes during the start. */
export async function runService<Ready, Calls extends object>(
  start: (signal: AbortSignal) => Promise<Service<Ready, Calls>>,
): Promise<void> {
  const host = parentPort
  if (host === null) throw new Error('This file runs only as a worker of Klamm')
  const send = (message: ToHost<Ready>): void => host.postMessage(message)
  const starting = new AbortController()
  let service: Service<Ready, Calls> | undefined
  const stopAsked = new Promise<boolean>((resolve) => {
    host.on('message', (message: ToWorker) => {
      if (message.kind === 'call') return void answer(service?.calls ?? {}, message).then(send)
      if (service === undefined) starting.abort()
      else if (message.barrier !== undefined) meetAt(message.barrier)
      resolve(message.barrier !== undefined)
    })
  })
  try {
    service = await start(starting.signal)
    send({ kind: 'ready', value: service.ready })
    const end = await Promise.race([stopAsked, service.failure ?? stopAsked])
    if (typeof end !== 'boolean') throw end
    await service.stop(end)
  } catch (thrown) {
    if (thrown !== starting.signal.reason) send({ kind: 'failed', ...sendable(thrown) })
  } finally {
    host.close()
  }
}
