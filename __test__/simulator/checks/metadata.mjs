// Rules for each batch of the metadata log.

import { NO_LEADER } from '#dist/metadata/image.js'

import { show } from '../trace.mjs'
import { violation } from './violation.mjs'

const isWithin = (ids, others) => ids.every((id) => others.includes(id))

export function checkPartition(title, state, before = state, image) {
  const { leader, replicas, isr, elr = [], lastKnownElr = [], adding = [], removing = [] } = state
  const members = [...isr, ...elr, ...lastKnownElr]
  const hasLostReplica = !isWithin(before.replicas, replicas)
  const rules = {
    'has its leader in the ISR': leader === NO_LEADER ? isr.length === 0 : isr.includes(leader),
    'has only active brokers in the ISR': isr.every((id) => image.isActive(id)),
    'names only replicas': isWithin([...members, ...adding, ...removing], replicas),
    'awaits those that crashed last': isWithin(state.lastComplete ?? [], lastKnownElr),
    'has no replica in two sets': new Set(members).size === members.length,
    'raises its epoch with a change':
      state === before || state.partitionEpoch > before.partitionEpoch,
    'raises the leader epoch with a new leader, or one replica less':
      state.leaderEpoch >= before.leaderEpoch + Number(leader !== before.leader || hasLostReplica),
  }
  for (const [rule, holds] of Object.entries(rules)) {
    if (!holds) violation(`${title} no longer ${rule}: ${show(before)} became ${show(state)}`)
  }
}

export function checkBrokers(image, before) {
  for (const { id, epoch, incarnationId } of image.brokers.values()) {
    const last = before.brokers.get(id)
    if (last === undefined) continue
    if (incarnationId === last.incarnationId ? epoch === last.epoch : epoch > last.epoch) continue
    violation(`Broker ${id} goes from epoch ${last.epoch} to ${epoch}`)
  }
}

/** `image` is the one that its registration made. */
export function checkUncleanStart(brokerId, image) {
  for (const { name, partitions } of image.topics()) {
    for (const [index, { isr, elr = [] }] of partitions.entries()) {
      if (!isr.includes(brokerId) && !elr.includes(brokerId)) continue
      violation(`Broker ${brokerId} stays eligible for ${name}-${index} after an unclean stop`)
    }
  }
}

/** The states that a quiet run must have been through, to mean something. */
export function rareStatesOf(state, before) {
  const { leader, isr, elr = [], adding, removing } = state
  const isElected = leader !== NO_LEADER && leader !== before.leader
  const wasMoving = Boolean(before.adding ?? before.removing)
  const states = {
    'a partition has no leader': leader === NO_LEADER && before.leader !== NO_LEADER,
    'a leader comes from the ISR': isElected && before.isr.includes(leader),
    'a leader comes from the ELR': isElected && before.elr?.includes(leader),
    'a leader changes during a reassignment': isElected && Boolean(adding ?? removing),
    'a reassignment removes the leader': wasMoving && !state.replicas.includes(before.leader),
    'the ISR is below its minimum': isr.length > 0 && elr.length > 0 && !before.elr,
  }
  return Object.keys(states).filter((name) => states[name])
}
