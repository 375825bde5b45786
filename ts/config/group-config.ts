// The settings that a client can give one group on the consumer protocol.
import { quoted } from '../logging/printable.js'
import type { BrokerValues, Settings } from './broker-values.js'
import { checkClientValue, invalidValueReason } from './setting.js'
import { GROUP_SETTINGS } from './group-settings.js'

export const SESSION_TIMEOUT = 'consumer.session.timeout.ms'
export const HEARTBEAT_INTERVAL = 'consumer.heartbeat.interval.ms'

/** Each overrides the broker setting that has `group.` before its name. */
export const GROUP_OVERRIDES = new Map(
  ([SESSION_TIMEOUT, HEARTBEAT_INTERVAL] as const).map((name) => [
    name as string,
    GROUP_SETTINGS[`group.${name}`],
  ]),
)

interface Range {
  readonly defaultMs: number
  readonly minMs: number
  readonly maxMs: number
}

/** What the broker's settings allow a group's own. */
export type GroupRanges = Readonly<
  Record<typeof SESSION_TIMEOUT | typeof HEARTBEAT_INTERVAL, Range>
>

export function groupRangesOf(values: Pick<BrokerValues, 'get'>): GroupRanges {
  const rangeOf = (name: 'session.timeout.ms' | 'heartbeat.interval.ms') => ({
    defaultMs: values.get(`group.consumer.${name}`),
    minMs: values.get(`group.consumer.min.${name}`),
    maxMs: values.get(`group.consumer.max.${name}`),
  })
  return {
    [SESSION_TIMEOUT]: rangeOf('session.timeout.ms'),
    [HEARTBEAT_INTERVAL]: rangeOf('heartbeat.interval.ms'),
  }
}

/** Gives the reason why a client may not set these for a group, if there is one. */
export function checkGroupOverrides(
  overrides: ReadonlyMap<string, string>,
  ranges: GroupRanges,
): string | undefined {
  for (const [name, text] of overrides) {
    if (name !== SESSION_TIMEOUT && name !== HEARTBEAT_INTERVAL) {
      return `${quoted(name)} cannot be set for a group. Only ${SESSION_TIMEOUT} and ${HEARTBEAT_INTERVAL} can.`
    }
    const fault = checkClientValue(name, GROUP_SETTINGS[`group.${name}`], text)
    if (fault !== undefined) return fault
    const { minMs, maxMs } = ranges[name]
    if (Number(text) < minMs || Number(text) > maxMs) {
      const [min, max] = ['min', 'max'].map((end) => name.replace(/^\w+/, `group.$&.${end}`))
      return invalidValueReason(name, text, `from ${minMs} (${min}) to ${maxMs} (${max})`)
    }
  }
  const inForce = (name: keyof GroupRanges) => Number(overrides.get(name) ?? ranges[name].defaultMs)
  const [sessionMs, heartbeatMs] = [inForce(SESSION_TIMEOUT), inForce(HEARTBEAT_INTERVAL)]
  if (heartbeatMs < sessionMs) return undefined
  return `${HEARTBEAT_INTERVAL} (${heartbeatMs}) must be below ${SESSION_TIMEOUT} (${sessionMs}).`
}

/** For overrides that have passed their check. Kafka takes any padding, which need not be stored. */
export function plainOverrides(overrides: ReadonlyMap<string, string>): Settings {
  return Object.fromEntries([...overrides].map(([name, text]) => [name, String(Number(text))]))
}
