/** What has passed through one topic's replicas on this broker. Bytes are those of whole batches. */
export class Traffic {
  messagesIn = 0
  bytesIn = 0
  bytesOut = 0
  replicationBytesIn = 0
  replicationBytesOut = 0

  add(other: Traffic): void {
    this.messagesIn += other.messagesIn
    this.bytesIn += other.bytesIn
    this.bytesOut += other.bytesOut
    this.replicationBytesIn += other.replicationBytesIn
    this.replicationBytesOut += other.replicationBytesOut
  }
}
