// What classic members of protocol type "consumer" put into JoinGroup and SyncGroup. Members of any
// other protocol type have layouts of their own.

import {
  ConsumerProtocolAssignmentFormat,
  ConsumerProtocolSubscriptionFormat,
  type ConsumerProtocolAssignment,
  type ConsumerProtocolSubscription,
} from './generated/consumer-protocol.js'
import { MalformedMessageError, Reader } from './reader.js'
import { encodeToScratch, type Format } from './versioned.js'

export type { ConsumerProtocolAssignment, ConsumerProtocolSubscription }

export const CONSUMER_PROTOCOL_TYPE = 'consumer'

/** `version` is the one that the client wrote, which may be newer than any known. */
export type Versioned<Message> = Message & { readonly version: number }

/** Gives undefined for bytes that are no subscription. */
export function decodeSubscription(
  bytes: Buffer,
): Versioned<ConsumerProtocolSubscription> | undefined {
  return decode(ConsumerProtocolSubscriptionFormat, bytes)
}

/** Gives undefined for bytes that are no assignment. */
export function decodeAssignment(bytes: Buffer): Versioned<ConsumerProtocolAssignment> | undefined {
  return decode(ConsumerProtocolAssignmentFormat, bytes)
}

/** In version 0, which every client reads. */
export function encodeSubscription(topics: string[]): Buffer {
  const subscription = {
    topics,
    userData: null,
    ownedPartitions: [],
    generationId: -1,
    rackId: null,
  }
  return Buffer.from(encodeToScratch(0, ConsumerProtocolSubscriptionFormat, 0, subscription))
}

/** Writes `version`, or the newest known if that is older. */
export function encodeAssignment(assignment: ConsumerProtocolAssignment, version: number): Buffer {
  const known = Math.min(version, ConsumerProtocolAssignmentFormat.maxVersion)
  return Buffer.from(encodeToScratch(known, ConsumerProtocolAssignmentFormat, known, assignment))
}

/** A newer version only appends fields, so the newest known layout reads its start. */
function decode<Message>(format: Format<Message>, bytes: Buffer): Versioned<Message> | undefined {
  try {
    const reader = new Reader(bytes)
    const version = reader.int16()
    if (version < 0) return undefined
    return { ...format.decode(reader, Math.min(version, format.maxVersion)), version }
  } catch (error) {
    if (error instanceof MalformedMessageError) return undefined
    throw error
  }
}
