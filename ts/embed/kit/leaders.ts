import { agreedLeader, untilAllKnow } from '../agreement.js'
import type { Member } from '../member.js'
import { partitionName } from './names.js'

/** To `wanted`, or else to the next replica that is in sync. Gives the new leader. */
export async function moveLeader(
  members: readonly Member[],
  topic: string,
  index: number,
  wanted: number | undefined,
): Promise<number> {
  const servingOf = (id: number) => members.find(({ handle }) => handle.id === id)?.serving
  const leader = await agreedLeader(members, topic, index)
  const thread = servingOf(leader)
  const layout = await thread?.calls.call('layoutOf', topic, false)
  const state = typeof layout === 'object' ? layout[index] : undefined
  const name = partitionName(topic, index)
  if (thread === undefined || state === undefined)
    throw new Error(`The leader of ${name} has gone.`)

  const able = state.replicas.filter((id) => state.isr.includes(id) && servingOf(id))
  const next = wanted ?? able[(able.indexOf(leader) + 1) % able.length]
  if (next === undefined || !able.includes(next) || (wanted === undefined && next === leader)) {
    const subject = wanted === undefined ? 'No other broker can' : `Broker ${wanted} cannot`
    throw new Error(`${subject} lead ${name}. Its running in-sync replicas are ${able.join(', ')}.`)
  }
  // A rotation, so that moving on and on visits every replica.
  const at = state.replicas.indexOf(next)
  const replicas = [...state.replicas.slice(at), ...state.replicas.slice(0, at)]
  await thread.calls.call('preferLeader', topic, index, replicas)
  await untilAllKnow(members)
  return agreedLeader(members, topic, index)
}
