import type { Settings } from '../config/broker-values.js'
import { claimPort } from '../embed/reserve-port.js'

/** Where Kafka's JMX exporter usually listens. */
const USUAL_PORT = 9404

/**
 * The HTTP listener of a start without settings. Nobody has asked for it, so a taken port must not
 * fail the start. The claims last as long as the process, and keep a simultaneous start away.
 */
export async function loopbackHttpListener(brokers: number, port = USUAL_PORT): Promise<Settings> {
  const ports = Array.from({ length: brokers }, (_, index) => port + index)
  const claims = await Promise.allSettled(ports.map(claimPort))
  const held = claims.flatMap((claim) => (claim.status === 'fulfilled' ? [claim.value] : []))
  const isFree = held.length === brokers
  if (!isFree) for (const { release } of held) release()
  return { 'klamm.http.listener': `127.0.0.1:${isFree ? port : 0}` }
}
