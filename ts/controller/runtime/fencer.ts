import { formatAddress } from '../../config/listener-address.js'
import type { BrokerRegistration } from '../../metadata/image.js'
import { DENIAL_CURE } from '../../security/peers/peer-errors.js'
import { coalesced } from '../../time/waiting.js'
import type { Controller } from '../controller.js'
import type { Identity } from '../messages.js'
import { endpointOf, listenerConflict } from './listener-conflicts.js'
import { type Life, Liveness } from './liveness.js'
import { Probe } from './probe.js'
import type { Services } from './services.js'

export interface Suspect {
  readonly life: Life
  readonly cause: string
}

/** Turns what the controller sees of the brokers into fencing and unfencing. */
export class Fencer {
  readonly liveness: Liveness
  /** Acts soon on whatever has changed. What fails to be stored is tried at the next call. */
  readonly review: () => void
  readonly #services: Services
  readonly #controller: Controller
  readonly #onUnfenced: () => void
  readonly #probes = new Map<Life, Probe>()
  #closed = false

  constructor(services: Services, controller: Controller, onUnfenced: () => void) {
    const { config, onFailure } = services
    this.#services = services
    this.#controller = controller
    this.#onUnfenced = onUnfenced
    this.liveness = new Liveness({
      brokerId: config.nodeId,
      sessionTimeoutMs: config.get('broker.session.timeout.ms'),
      heartbeatIntervalMs: config.get('broker.heartbeat.interval.ms'),
    })
    this.review = coalesced(() => this.#review(), onFailure)
  }

  /** What keeps a fenced broker out until an operator acts. */
  obstacleFor(life: Life): string | undefined {
    const { registration } = life
    if (!registration.fenced) return undefined
    const live = [...this.#controller.image.brokers.values()].filter(({ fenced }) => !fenced)
    const probe = this.#probes.get(life)
    if (probe?.state === 'unreachable' && probe.denial !== undefined) {
      return `The controller cannot log in to broker ${registration.id}: ${probe.denial}. ${DENIAL_CURE}`
    }
    if (probe?.state === 'refused' || probe?.state === 'unreachable') {
      return (
        `The controller cannot connect to broker ${registration.id} at ` +
        `${formatAddress(probe.address)}. Check advertised.listeners and the firewall.`
      )
    }
    return listenerConflict(registration, live, this.#services.config.interBrokerListenerName)
  }

  /** In one decision, so that none of them counts as having fallen behind the others. */
  async fence(suspects: readonly Suspect[]): Promise<void> {
    if (suspects.length === 0) return
    const brokers = suspects.map(({ life }) => identityOf(life.registration))
    const reply = await this.#controller.handle('fenceBrokers', { brokers })
    if (!reply.ok) return
    for (const { life, cause } of suspects) {
      this.#services.logger.warn({ brokerId: life.registration.id, cause }, 'Gave up on a broker')
    }
  }

  close(): void {
    this.#closed = true
    for (const probe of this.#probes.values()) probe.close()
  }

  async #review(): Promise<void> {
    if (this.#closed) return
    const lives = [...this.liveness.lives.values()]
    this.#keepProbes(lives)
    const suspects = lives.flatMap((life) => {
      const cause = life.registration.fenced ? undefined : this.#verdictOn(life)
      return cause === undefined ? [] : [{ life, cause }]
    })
    const joining = lives.filter((life) => this.#mayBeUnfenced(life))
    await Promise.all([this.fence(suspects), ...joining.map((life) => this.#unfence(life))])
  }

  #verdictOn(life: Life): string | undefined {
    const isRefused = this.#probes.get(life)?.state === 'refused'
    return isRefused ? 'it refuses connections' : this.liveness.verdictOn(life)
  }

  /** Asks for the opposite of every reason to fence, or a broker could flap between the two. */
  #mayBeUnfenced(life: Life): boolean {
    const { liveness } = this
    if (!liveness.asksToBeUnfenced(life) || !liveness.isPresent(life)) return false
    const isReached = this.#isSelf(life) || this.#probes.get(life)?.state === 'open'
    return isReached && this.obstacleFor(life) === undefined
  }

  async #unfence({ registration }: Life): Promise<void> {
    const reply = await this.#controller.handle('unfenceBroker', identityOf(registration))
    if (reply.ok) this.#onUnfenced()
  }

  #keepProbes(lives: readonly Life[]): void {
    const watched = lives.filter(
      (life) => !life.registration.fenced || this.liveness.asksToBeUnfenced(life),
    )
    for (const [life, probe] of this.#probes) {
      if (watched.includes(life)) continue
      probe.close()
      this.#probes.delete(life)
    }
    for (const life of watched) {
      const address = endpointOf(life.registration, this.#services.config.interBrokerListenerName)
      if (address === undefined || this.#isSelf(life) || this.#probes.has(life)) continue
      this.#probes.set(life, new Probe(this.#services, address, this.review))
    }
  }

  #isSelf({ registration }: Life): boolean {
    return registration.id === this.#services.config.nodeId
  }
}

function identityOf({ id, epoch }: BrokerRegistration): Identity {
  return { brokerId: id, brokerEpoch: epoch }
}
