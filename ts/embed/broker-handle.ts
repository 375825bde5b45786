import type { Broker } from './broker.js'
import type { BrokerThread } from './member.js'
import type { BrokerAddresses } from './messages.js'

/** What the user holds. `cleanUp` runs at the first stop, once the thread has ended. */
export function brokerOf(
  thread: BrokerThread,
  { bootstrapServers, httpAddress }: BrokerAddresses,
  cleanUp: () => Promise<void>,
): Broker {
  let stopping: Promise<void> | undefined

  // A failure is told once: by stop() if it is under way, else as a warning, which harms no host.
  const untoldFailure = thread.ended.then((failure) => {
    if (failure === undefined || stopping !== undefined) return failure
    process.emitWarning(`The embedded broker has failed: ${failure.message}`, 'KlammWarning')
    return undefined
  })
  const stopOnce = async (): Promise<void> => {
    thread.stop()
    const failure = await untoldFailure
    await cleanUp()
    if (failure !== undefined) throw failure
  }
  const stop = (): Promise<void> => (stopping ??= stopOnce())
  const metrics = () => thread.calls.call('metrics')
  return { bootstrapServers, httpAddress, metrics, stop, [Symbol.asyncDispose]: stop }
}
