import type { Engine } from '../../native/engine.js'
import type { Peer, PeerClosure, PeerEvents } from '../../native/peers.js'
import type { Clock } from '../../time/clock.js'
import type { Dispatcher } from '../dispatcher.js'
import { Interceptor } from './interceptor.js'
import type { Rule } from './rule.js'

/** Not a refusal, which a controller would take for proof that the other broker has died. */
const UNREACHABLE: PeerClosure = { refused: false, message: 'this broker is isolated' }

/** What a test can make go wrong in one broker. */
export class Faults {
  private readonly interceptor = new Interceptor()

  constructor(
    private readonly engine: Engine,
    private readonly dispatcher: Dispatcher,
    private readonly clock: Clock,
  ) {
    dispatcher.interceptor = this.interceptor
  }

  /** Fails or delays clients' next requests. Throws a TypeError for what cannot be honoured. */
  intercept(rule: Rule): void {
    this.interceptor.add(rule)
  }

  /** Removes every rule, and lets delayed requests go on. */
  clear(): void {
    this.interceptor.clear()
  }

  /** One that has sent nothing yet counts as a client's. A controller's probe just dials again. */
  async dropConnections(): Promise<void> {
    this.dispatcher.noteDropped()
    this.engine.control.closeConnections(false)
  }

  /** Cuts all traffic to and from other brokers, or lets it flow again. Clients are still served. */
  isolate(on: boolean): void {
    const { peers, control } = this.engine
    this.interceptor.refusesBrokers = on
    peers.detour = on ? (events) => this.failDial(events) : undefined
    if (!on) return
    control.closeConnections(true)
    peers.closeAll(UNREACHABLE)
  }

  private failDial(events: PeerEvents): Peer {
    const timer = this.clock.after(0, () => events.onClose(UNREACHABLE))
    return { send: () => undefined, close: () => timer.cancel() }
  }
}
