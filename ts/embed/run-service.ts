import { parentPort } from 'node:worker_threads'
import { meetAt } from './barrier.js'
import { answer, sendable } from './calls.js'
import type { Ending, ToHost, ToWorker } from './messages.js'

export interface Service<Ready, Calls> {
  readonly ready: Ready
  readonly calls: Calls
  /** Resolves after it has stopped itself. */
  readonly failure?: Promise<Error>
  stop(ending: Ending): Promise<void>
}

/** The signal tells of a stop that comes during the start. */
type Start<Plan> = (plan: Plan, signal: AbortSignal) => Promise<Service<unknown, object>>

/** The worker's end of a ServiceThread, and of each of its successors. */
export async function runService<Plan>(start: Start<Plan>): Promise<void> {
  const host = parentPort
  if (host === null) throw new Error('This file runs only as a worker of Klamm')
  const send = (message: ToHost<unknown>): void => host.postMessage(message)

  /** Gives whether another life may follow. */
  const live = async (): Promise<boolean> => {
    const starting = new AbortController()
    let service: Service<unknown, object> | undefined
    let onPlan!: (plan: Plan | undefined) => void
    const planned = new Promise<Plan | undefined>((resolve) => (onPlan = resolve))
    const stopAsked = new Promise<Ending>((resolve) => {
      host.removeAllListeners('message').on('message', (message: ToWorker<Plan>) => {
        if (message.kind === 'call') return void answer(service?.calls ?? {}, message).then(send)
        if (message.kind === 'start') return onPlan(message.plan)
        onPlan(undefined)
        if (service === undefined) starting.abort()
        else if (message.barrier !== undefined) meetAt(message.barrier)
        resolve(message)
      })
    })
    try {
      const plan = await planned
      if (plan === undefined) return false
      service = await start(plan, starting.signal)
      send({ kind: 'ready', value: service.ready })
      const failed = service.failure?.then((failure) => Promise.reject(failure))
      const ending = await Promise.race([stopAsked, failed ?? stopAsked])
      await service.stop(ending)
      return ending.keepsThread === true
    } catch (thrown) {
      if (thrown !== starting.signal.reason) send({ kind: 'failed', ...sendable(thrown) })
      return false
    }
  }

  while (await live()) send({ kind: 'idle' })
  host.close()
}
