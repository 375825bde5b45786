// Which changes of settings let the brokers delete records that they keep today.
import { EFFECTIVE_TOPIC_SETTINGS } from '../../config/topic-settings.js'
import type { ClusterClient } from '../cluster-client.js'
import { unlessDenied } from '../errors.js'
import { liveBrokerIds } from './changes.js'
import {
  readConfigs,
  readNamedConfigs,
  type Config,
  type ConfigEdits,
  type ConfigResource,
} from './configs.js'

const POLICY = 'cleanup.policy'
const GUARDED = [POLICY, 'retention.ms', 'retention.bytes'] as const
type Guarded = (typeof GUARDED)[number]

/** Gives the names of those edits. Where the next source's value cannot be read, it counts. */
export async function editsThatDelete(
  client: ClusterClient,
  resource: ConfigResource,
  edits: ConfigEdits,
): Promise<string[]> {
  const isTopic = resource.type === 'topic'
  const nameOf = (setting: Guarded) => {
    return isTopic ? setting : EFFECTIVE_TOPIC_SETTINGS[setting].brokerName
  }
  const edited = GUARDED.filter((setting) => edits.has(nameOf(setting)))
  if (edited.length === 0) return []
  // A mistyped name is refused here, before anyone is asked.
  const own = await readNamedConfigs(client, resource, [...edits.keys(), ...GUARDED.map(nameOf)])
  const ids = resource.type === 'broker' ? [resource.id] : await liveBrokerIds(client)
  const brokers = await Promise.all(
    ids.map(async (id) => (await unlessDenied(readConfigs(client, { type: 'broker', id }))) ?? []),
  )

  const changeOn = (broker: readonly Config[], setting: Guarded) => {
    const config = own.find(({ name }) => name === nameOf(setting))
    const inherited = defaultOn(broker, setting)
    const before = config?.value ?? inherited
    const edit = edits.get(nameOf(setting))
    if (edit !== null) return { before, after: edit ?? before }
    if (config?.source !== resource.type) return { before, after: before }
    return { before, after: isTopic ? inherited : undefined }
  }
  const deletesOn = (broker: readonly Config[], setting: Guarded): boolean => {
    const { before, after } = changeOn(broker, setting)
    if (before === undefined || after === undefined) return true
    if (setting === POLICY) return policiesIn(after).some((one) => !before.includes(one))
    const isOnlyCompacted = isTopic && changeOn(broker, POLICY).after?.includes('delete') === false
    return !isOnlyCompacted && limitOf(after) < limitOf(before)
  }
  return edited.filter((one) => brokers.some((broker) => deletesOn(broker, one))).map(nameOf)
}

/** What a topic gets from this broker, which may have it in hours or minutes. */
function defaultOn(broker: readonly Config[], setting: Guarded): string | undefined {
  const valueOf = (wanted: string) => broker.find(({ name }) => name === wanted)?.value ?? undefined
  const definition = EFFECTIVE_TOPIC_SETTINGS[setting]
  const inOtherUnits = ('synonyms' in definition ? definition.synonyms : []).flatMap((synonym) => {
    const value = valueOf(synonym.name)
    return value === undefined ? [] : String(Number(value) * synonym.unitMs)
  })
  return valueOf(definition.brokerName) ?? inOtherUnits[0]
}

/** A word that is neither is left for the broker to refuse. */
function policiesIn(list: string): string[] {
  return ['compact', 'delete'].filter((policy) => list.includes(policy))
}

function limitOf(text: string): number {
  return Number(text) < 0 ? Infinity : Number(text)
}
