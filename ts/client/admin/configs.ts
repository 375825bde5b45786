// The settings of a topic, of a broker, and those that are set for every broker.
import { ConfigOperation, ConfigSource, ResourceType } from '../../config/setting.js'
import { quoted } from '../../logging/printable.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { DescribeConfigsApi, IncrementalAlterConfigsApi } from '../../protocol/generated/apis.js'
import type { DescribeConfigsResourceResult } from '../../protocol/generated/describe-configs.js'
import { NO_TOPIC_CODES, type ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check, NotFoundError } from '../errors.js'
import { isRefusal, liveBrokerIds, untilKnown } from './changes.js'
import { checkBrokerSettingNames, checkTopicSettingNames } from './setting-names.js'

export type ConfigResource =
  | { readonly type: 'topic'; readonly name: string }
  | { readonly type: 'broker'; readonly id: number }
  | { readonly type: 'cluster' }

/** Where a value is set, from the place that wins to the last. `static` is a broker's own file. */
export type Source = ConfigResource['type'] | 'static' | 'default'

export interface Config {
  readonly name: string
  /** Null if it has none, or if it is a secret. */
  readonly value: string | null
  readonly source: Source
  readonly isReadOnly: boolean
  readonly isSensitive: boolean
}

export interface ConfigChange {
  readonly before: Config
  readonly after: Config
}

/** By the name of the setting. Null removes it, so that the next source counts. */
export type ConfigEdits = ReadonlyMap<string, string | null>

const SOURCES = new Map<number, Source>([
  [ConfigSource.DYNAMIC_TOPIC_CONFIG, 'topic'],
  [ConfigSource.DYNAMIC_BROKER_CONFIG, 'broker'],
  [ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG, 'cluster'],
  [ConfigSource.STATIC_BROKER_CONFIG, 'static'],
])

export function labelOf(resource: ConfigResource): string {
  if (resource.type === 'topic') return `the topic ${quoted(resource.name)}`
  return resource.type === 'broker' ? `broker ${resource.id}` : 'the cluster'
}

/** All that it has, in the order of the names. The cluster has only those that were set on it. */
export async function readConfigs(
  client: ClusterClient,
  resource: ConfigResource,
): Promise<Config[]> {
  try {
    return await client.retrying(async () => describe(await ownerOf(client, resource), resource))
  } catch (error) {
    const isMissing = error instanceof ApiError && NO_TOPIC_CODES.has(error.code)
    throw isMissing && resource.type === 'topic' ? await client.noTopic(resource.name) : error
  }
}

/** In the order given. Throws UnknownSettingError. */
export async function readNamedConfigs(
  client: ClusterClient,
  resource: ConfigResource,
  names: readonly string[],
): Promise<Config[]> {
  const configs = await readConfigs(client, resource)
  const known = configs.map(({ name }) => name)
  if (resource.type === 'topic') checkTopicSettingNames(names, known)
  else if (resource.type === 'broker') checkBrokerSettingNames(names, known)
  else checkBrokerSettingNames(names, [...known, ...(await brokerSettingNames(client))])
  return names.map((name) => pick(configs, name))
}

/** Makes all of the edits or none, and leaves other settings alone. */
export async function alterConfigs(
  client: ClusterClient,
  resource: ConfigResource,
  edits: ConfigEdits,
): Promise<ConfigChange[]> {
  const earlier = await readNamedConfigs(client, resource, [...edits.keys()])
  const configs = Array.from(edits, ([name, value]) => {
    return { name, value, configOperation: ConfigOperation[value === null ? 'DELETE' : 'SET'] }
  })
  const request = { resources: [{ ...onTheWire(resource), configs }] }
  await client.retrying(async () => {
    const connection = await ownerOf(client, resource)
    for (const response of (await connection.send(IncrementalAlterConfigsApi, request)).responses) {
      check(response, `Cannot change the settings of ${labelOf(resource)}`, 'AlterConfigs')
    }
  })

  const shows = (seen: readonly Config[], before: Config): boolean => {
    const { source, value, isSensitive } = pick(seen, before.name)
    const wanted = edits.get(before.name)
    if (wanted === null) return source !== resource.type
    // A broker spells the value in its own way, so any new one counts.
    const isNew = source !== before.source || value !== before.value
    return source === resource.type && (isSensitive || value === wanted || isNew)
  }
  const brokerIds = resource.type === 'broker' ? [resource.id] : await liveBrokerIds(client)
  await untilKnown(client, brokerIds, async (connection) => {
    const seen = await describe(connection, resource).catch((error: unknown) => {
      if (isRefusal(error, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)) return []
      throw error
    })
    return earlier.every((before) => shows(seen, before))
  })
  const later = await readConfigs(client, resource)
  return earlier.map((before) => ({ before, after: pick(later, before.name) }))
}

/** Only a broker itself knows its static settings, and Kafka has it check its new ones. */
async function ownerOf(client: ClusterClient, resource: ConfigResource): Promise<Connection> {
  if (resource.type !== 'broker') return client.controller()
  const ids = await liveBrokerIds(client)
  if (ids.includes(resource.id)) return client.broker(resource.id)
  throw new NotFoundError(
    `The cluster has no running broker ${resource.id}, only ${ids.join(', ')}.`,
  )
}

async function brokerSettingNames(client: ClusterClient): Promise<string[]> {
  const configs = await client.retrying(async () => {
    const [id = -1] = await liveBrokerIds(client)
    return describe(await client.broker(id), { type: 'broker', id })
  })
  return configs.map(({ name }) => name)
}

async function describe(connection: Connection, resource: ConfigResource): Promise<Config[]> {
  const resources = [{ ...onTheWire(resource), configurationKeys: null }]
  const { results } = await connection.send(DescribeConfigsApi, { resources })
  for (const result of results)
    check(result, `Cannot read the settings of ${labelOf(resource)}`, 'DescribeConfigs')
  const configs = results.flatMap((result) => result.configs.map(configOf))
  return configs.toSorted((a, b) => (a.name < b.name ? -1 : 1))
}

function configOf(described: DescribeConfigsResourceResult): Config {
  const { name, value, configSource, readOnly: isReadOnly, isSensitive } = described
  return { name, value, source: SOURCES.get(configSource) ?? 'default', isReadOnly, isSensitive }
}

function pick(configs: readonly Config[], name: string): Config {
  const found = configs.find((config) => config.name === name)
  return found ?? { name, value: null, source: 'default', isReadOnly: false, isSensitive: false }
}

function onTheWire(resource: ConfigResource): { resourceType: number; resourceName: string } {
  if (resource.type === 'topic')
    return { resourceType: ResourceType.TOPIC, resourceName: resource.name }
  const resourceName = resource.type === 'broker' ? String(resource.id) : ''
  return { resourceType: ResourceType.BROKER, resourceName }
}
