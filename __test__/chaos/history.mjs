/**
 * What the clients asked and were told, in the order in which it was printed. Only the events of one
 * `program` are in their true order. Values and transactions are numbers that are never used twice.
 *
 * | `type` | Fields | Printed |
 * | --- | --- | --- |
 * | send | client, partition, value, transaction?, source? | before the call. A copy names the value that it copies |
 * | ack | value, offset | when a send has succeeded. The offset is -1 if the client has none |
 * | commit | client, transaction | before the call |
 * | committed, aborted | client, transaction | when the call has succeeded |
 * | poll | client, partition, offsets, values, group?, transaction?, isUncommitted? | after the call. The client `final` reads everything at the end |
 * | assign | client, group, partitions | when a member is to go on from its group's offsets |
 * | offsets | group, offsets, isAcknowledged, mayLandLate | after a commit of offsets |
 * | mark | group, offset | when the only commit of that group has succeeded |
 * | marks | offsets | at the end: what those groups hold |
 * | error, crash | client, error | when a client starts anew, or cannot |
 * | fault, healed, recovered | detail | by the run itself |
 */
export class History {
  events = []

  /** `time` is the wall clock's, as in the brokers' logs. */
  add(event) {
    event.time = Date.now()
    this.events.push(event)
  }

  /** As JSON, an event to a line. */
  *lines() {
    for (const event of this.events) {
      yield `${JSON.stringify({ ...event, time: new Date(event.time) })}\n`
    }
  }
}
