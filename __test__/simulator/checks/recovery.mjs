// What must become true once the faults have stopped.

import { describeBatch } from '../model/batch.mjs'
import { show } from '../trace.mjs'
import { violation } from './violation.mjs'

/** Names something that is still amiss, if anything is. */
export function unhealed({ brokers, image, checker }) {
  for (const broker of brokers) {
    if (!broker.isServing) return `broker ${broker.id} does not serve`
    if (!image.isActive(broker.id)) return `broker ${broker.id} is fenced`
    if (broker.server.metadata.image.offset < image.offset) {
      return `broker ${broker.id} lacks metadata`
    }
  }
  const controllers = brokers.filter(({ server }) => server.controlPlane.isController)
  if (controllers.length !== 1) return `${controllers.length} brokers act as the controller`
  for (const { title, state } of checker.liveLedgers()) {
    const { isr, replicas, adding, removing } = state
    if (isr.length < replicas.length || adding || removing) return `${title} is ${show(state)}`
  }
  return undefined
}

/** The same, for when the clients have stopped too. */
export function unsettled(world) {
  const amiss = unhealed(world)
  if (amiss !== undefined) return amiss
  for (const ledger of world.checker.liveLedgers()) {
    const { leader, replicas } = ledger.state
    const endOffset = ledger.logOf(leader)?.endOffset
    for (const id of replicas) {
      const log = ledger.logOf(id)
      if (log && log.endOffset === endOffset && log.highWatermark === endOffset) continue
      const offsets = `${log?.highWatermark} and ${log?.endOffset}, not ${endOffset}`
      return `the high watermark and end of ${ledger.title} on broker ${id} are ${offsets}`
    }
  }
  for (const { id, disk, server } of world.brokers) {
    for (const { name, hasFolder } of disk.logs.values()) {
      const state = world.image.topicById(name.topicId)?.partitions[name.partition]
      if (hasFolder && !state?.replicas.includes(id)) return `broker ${id} keeps ${show(name)}`
    }
    if (server?.engine.control.ranges.size > 0) return `broker ${id} holds a file range`
  }
  return undefined
}

/** Every replica holds the committed batches from its start on, and nothing else. */
export function checkLogs({ checker }) {
  for (const ledger of checker.liveLedgers()) {
    const leaderLog = ledger.logOf(ledger.state.leader)
    for (const id of ledger.state.replicas) {
      const { batches, startOffset } = ledger.logOf(id)
      for (const batch of batches) {
        if (batch.lastOffset < Math.max(startOffset, leaderLog.startOffset)) continue
        const isShared = leaderLog.batchAt(batch.lastOffset) === batch
        if (isShared && (ledger.hasLost || ledger.isCommitted(batch))) continue
        violation(
          `Broker ${id} ends with a stray batch in ${ledger.title}: ${describeBatch(batch)}`,
        )
      }
    }
  }
}
