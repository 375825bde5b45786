import { formatAddress } from '../../config/listener-address.js'
import { ErrorCode } from '../../protocol/errors.js'
import { CLUSTER_RIGHTS_CURE, DENIAL_CURE } from '../../security/peers/peer-errors.js'
import { Sleepers, within } from '../../time/waiting.js'
import type {
  ControllerChannel,
  ControllerReply,
  Operation,
  RequestOf,
  ResponseOf,
} from '../messages.js'
import {
  type Call,
  type Heartbeat,
  type HeartbeatResponse,
  type Refusal,
  refusal,
  undecided,
} from './calls.js'
import type { Election } from './election.js'
import { decodeReply, encodeRequest, MAX_REQUEST_BYTES, tooLarge } from './envelope.js'
import { Lane } from './lane.js'
import type { Services } from './services.js'

/** Outlasts the failover of a frozen controller, and ends before a client's own 30 s. */
const DEADLINE_MS = 15_000
const FIRST_RETRY_DELAY_MS = 5
const MAX_RETRY_DELAY_MS = 500

/** A connection's requests are served one at a time, so these stay clear of what clients ask. */
const OWN_OPERATIONS: ReadonlySet<Operation> = new Set([
  'registerBroker',
  'beginShutdown',
  'fenceBrokers',
  'alterPartitions',
  'reportLogEnds',
  'failReplicas',
  'allocateProducerIds',
])

/**
 * If one of these had landed, its repetition would be refused, which would mislead the leader or the
 * client. A deletion could even hit a new topic of that name.
 */
const DECIDED_AT_MOST_ONCE: ReadonlySet<Operation> = new Set([
  'alterPartitions',
  'deleteTopics',
  'deleteAcls',
  'createPartitions',
  'alterPartitionReassignments',
  'unregisterBroker',
])

const NO_CONTROLLER = undecided(ErrorCode.NOT_CONTROLLER, 'The cluster has no controller.')
const STOPPING = refusal(ErrorCode.NOT_CONTROLLER, 'This broker is stopping.')

type Answer<Response> = Extract<ControllerReply<Response>, { ok: true }> | Refusal

/** A member's way to the controller, wherever that runs now. */
export class ClusterChannel implements ControllerChannel {
  readonly #services: Services
  readonly #election: Pick<Election, 'controller' | 'active'>
  readonly #lanes: Readonly<Record<'heartbeats' | 'own' | 'forwarded', Lane>>
  readonly #change: Sleepers
  #closed = false

  constructor(services: Services, election: Pick<Election, 'controller' | 'active'>) {
    this.#services = services
    this.#election = election
    this.#lanes = {
      heartbeats: new Lane(services),
      own: new Lane(services),
      forwarded: new Lane(services),
    }
    this.#change = new Sleepers(services.clock)
  }

  /** Waits for a controller, and follows it through a failover. */
  async send<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<ControllerReply<ResponseOf<Name>>> {
    const { clock } = this.#services
    const deadlineMs = clock.monotonicMs() + DEADLINE_MS
    const leftMs = () => deadlineMs - clock.monotonicMs()
    for (
      let delayMs = FIRST_RETRY_DELAY_MS;
      ;
      delayMs = Math.min(delayMs * 2, MAX_RETRY_DELAY_MS)
    ) {
      const { controller } = this.#election
      const reply: Answer<ResponseOf<Name>> = await this.#attempt(operation, request, leftMs())
      if (reply.ok || this.#closed || !mayBeResent(operation, reply)) return reply
      if (controller === this.#election.controller) {
        await this.#change.rest(Math.min(delayMs, leftMs()))
      }
      if (leftMs() > 0) continue
      return operation === 'registerBroker' && reply.isDenied
        ? refusal(ErrorCode.SASL_AUTHENTICATION_FAILED, `${reply.errorMessage} ${DENIAL_CURE}`)
        : refusal(ErrorCode.REQUEST_TIMED_OUT, reply.errorMessage)
    }
  }

  /** Tries once. */
  async heartbeat(beat: Heartbeat, timeoutMs: number): Promise<Answer<HeartbeatResponse>> {
    const { active } = this.#election
    return (
      active?.heartbeat(beat) ??
      this.#exchange(this.#lanes.heartbeats, 'heartbeat', beat, timeoutMs)
    )
  }

  /** What was under way to the last controller goes to the new one. */
  followController(): void {
    for (const lane of Object.values(this.#lanes)) lane.cut('another has taken its place')
    this.#change.ring()
  }

  close(): void {
    this.#closed = true
    this.followController()
  }

  async #attempt<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
    timeoutMs: number,
  ): Promise<ControllerReply<ResponseOf<Name>>> {
    const { active } = this.#election
    if (active === undefined) {
      const lane = OWN_OPERATIONS.has(operation) ? this.#lanes.own : this.#lanes.forwarded
      return this.#exchange(lane, operation, request, timeoutMs)
    }
    const reply = await within(
      this.#services.clock,
      timeoutMs,
      active.local.send(operation, request),
    )
    return (
      reply ?? refusal(ErrorCode.REQUEST_TIMED_OUT, 'The metadata store did not answer in time.')
    )
  }

  async #exchange<Response>(
    lane: Lane,
    call: Call,
    request: unknown,
    timeoutMs: number,
  ): Promise<Answer<Response>> {
    const { store, config } = this.#services
    const { controller } = this.#election
    if (this.#closed) return STOPPING
    // With this broker's id but not active here, it is an earlier life whose session has yet to end.
    if (controller === undefined || controller.brokerId === config.nodeId) return NO_CONTROLLER
    const message = encodeRequest(store.clusterId, call, request)
    if (message.length > MAX_REQUEST_BYTES) {
      return refusal(ErrorCode.INVALID_REQUEST, tooLarge(message).message)
    }
    const outcome = await lane.exchange(controller, message, timeoutMs)
    if ('cause' in outcome) {
      const name = `broker ${controller.brokerId} at ${formatAddress(controller)}`
      const { isDenied, mayHaveArrived } = outcome
      const cause = isDenied
        ? `This broker cannot log in to the controller, ${name}: ${outcome.cause}.`
        : `The controller, ${name}, cannot be reached: ${outcome.cause}.`
      const failure = (mayHaveArrived ? refusal : undecided)(ErrorCode.NETWORK_EXCEPTION, cause)
      return isDenied ? { ...failure, isDenied } : failure
    }
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the answer to this very call
    const reply = decodeReply(outcome) as ControllerReply<Response>
    if (reply.ok || reply.errorCode !== ErrorCode.CLUSTER_AUTHORIZATION_FAILED) return reply
    const cause = `Broker ${config.nodeId} lacks cluster rights at the controller`
    return refusal(reply.errorCode, `${cause}: ${CLUSTER_RIGHTS_CURE}.`)
  }
}

function mayBeResent(operation: Operation, reply: Refusal): boolean {
  if (DECIDED_AT_MOST_ONCE.has(operation)) return reply.isUndecided === true
  return (
    reply.errorCode === ErrorCode.NOT_CONTROLLER || reply.errorCode === ErrorCode.NETWORK_EXCEPTION
  )
}
