import type { MetadataLoader } from '../../metadata/loader.js'
import { sleep, within } from '../../time/waiting.js'
import type { ControllerChannel, Identity } from '../messages.js'
import type { Election } from './election.js'
import type { Services } from './services.js'

/**
 * How long the broker serves on after its leaders have moved. A client that asks meanwhile is told
 * the new leader, where a closed connection would cost it a back-off and a metadata request.
 */
const LINGER_MS = 100

const TOO_SLOW = { cause: 'The controller or the metadata store did not answer in time.' }

interface Parts {
  readonly election: Election
  readonly channel: ControllerChannel
  readonly loader: MetadataLoader
}

/** Gives up after a session timeout: a broker that had just stopped would be fenced by then. */
export async function handOver(
  services: Services,
  identity: Identity,
  parts: Parts,
): Promise<void> {
  const { clock, config, logger, store } = services
  const timeoutMs = config.get('broker.session.timeout.ms')
  const moving = moveRoles(services, identity, parts, timeoutMs)
  // Without the store no controller can be elected. One that is there still gets a moment.
  const lastChance = () => within(clock, config.get('broker.heartbeat.interval.ms'), moving)
  const withoutStore = store.membership().then(() => moving, lastChance)
  const { cause } =
    (await within(clock, timeoutMs, Promise.race([moving, withoutStore]))) ?? TOO_SLOW
  if (cause !== undefined) logger.warn({ cause }, 'Stopping without a controlled shutdown')
}

async function moveRoles(
  { clock }: Services,
  identity: Identity,
  { election, channel, loader }: Parts,
  timeoutMs: number,
): Promise<{ cause?: string }> {
  const moved = await channel.send('beginShutdown', identity)
  if (!moved.ok) return { cause: moved.errorMessage }
  // Applying this image answers the parked requests, with their new leaders.
  await loader.waitFor(moved.offset, timeoutMs)
  const { image } = loader
  if ([...image.brokers.keys()].some((id) => image.isActive(id))) {
    await sleep(clock, LINGER_MS)
  }
  await channel.send('fenceBrokers', { brokers: [identity] })
  await election.withdraw()
  return {}
}
