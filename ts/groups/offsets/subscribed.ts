import { metadataFor } from '../classic/protocols.js'
import type { Operation } from '../operation.js'
import { CONSUMER_PROTOCOL_TYPE, decodeSubscription } from '../../protocol/consumer-protocol.js'
import type { Group } from '../shard-state.js'

const VERSION_0 = Buffer.alloc(2)

/** Tells whether the group reads a topic. Where that cannot be known, it is taken to read all. */
export function subscriptionTest(op: Operation, group: Group): (topic: string) => boolean {
  if (group.isEmpty) return () => false
  if (group.type === 'consumer') return (topic) => group.subscriptions.includes(topic, op.image)
  if (group.protocolType !== CONSUMER_PROTOCOL_TYPE) return () => true

  const topics = new Set<string>()
  for (const { protocols } of group.members.values()) {
    // Some clients state a version whose fields they do not send. All versions start alike.
    const fields = metadataFor(protocols, group.protocolName).subarray(VERSION_0.length)
    const subscription = decodeSubscription(Buffer.concat([VERSION_0, fields]))
    if (!subscription) return () => true
    for (const topic of subscription.topics) topics.add(topic)
  }
  return (topic) => topics.has(topic)
}
