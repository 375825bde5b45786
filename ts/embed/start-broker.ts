import type { Broker } from './broker.js'
import { testKitOf } from './kit/kit.js'
import { Workspace } from './kit/workspace.js'
import { LoneBroker } from './lone-broker.js'
import { checkOptions, type BrokerOptions } from './options.js'

/** Starts a broker in a worker thread, and resolves when it is ready for clients. */
export async function startBroker(options?: BrokerOptions): Promise<Broker> {
  const workspace = await Workspace.start(checkOptions(options), (it) => new LoneBroker(it))
  const { facts, member } = workspace.deployment
  const { handle } = member
  const stop = () => workspace.stop()
  return {
    bootstrapServers: [...facts.bootstrapServers],
    httpAddress: facts.httpAddress,
    metrics: () => handle.metrics(),
    kill: () => handle.kill(),
    restart: () => handle.restart(),
    pause: () => handle.pause(),
    resume: () => handle.resume(),
    ...testKitOf(workspace),
    stop,
    [Symbol.asyncDispose]: stop,
  }
}
