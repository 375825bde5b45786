/**
 * Kafka reloads a store when its location is set again. Here that is all such an edit can do: the
 * value is only compared with the broker's own setting, never opened, and nothing is stored.
 */

import { ConfigOperation, ResourceType } from '../../config/setting.js'
import type { AlterConfigsRequest } from '../../controller/messages.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { ErrorCode } from '../../protocol/errors.js'
import type {
  AlterableConfig,
  AlterConfigsResource,
  IncrementalAlterConfigsResponse,
} from '../../protocol/generated/incremental-alter-configs.js'
import type { ListenerTls } from '../../security/tls/listener-tls.js'
import type { BrokerContext } from '../handler.js'

const SSL_SETTING = /^(?:listener\.name\.(.+?)\.)?(ssl\..+)$/
const STORE_SETTINGS = [
  'ssl.keystore.location',
  'ssl.keystore.type',
  'ssl.truststore.location',
  'ssl.truststore.type',
] as const

/** Reloads this broker's stores where the request asks for that, and forwards the rest. */
export async function alterOrReload(
  request: AlterConfigsRequest,
  broker: BrokerContext,
): Promise<IncrementalAlterConfigsResponse> {
  const reloads = request.resources.filter(
    ({ resourceType, configs }) =>
      resourceType === ResourceType.BROKER && configs.some(({ name }) => SSL_SETTING.test(name)),
  )
  if (reloads.length === 0) return broker.controller.alterConfigs(request)

  const answers = reloads.map((resource, index) => {
    const errorMessage =
      index > 0 ? 'A request may reload stores once.' : reload(resource, request, broker)
    const errorCode = errorMessage === null ? ErrorCode.NONE : ErrorCode.INVALID_REQUEST
    const { resourceType, resourceName } = resource
    return { errorCode, errorMessage, resourceType, resourceName }
  })
  const handled = new Set(reloads)
  const resources = request.resources.filter((resource) => !handled.has(resource))
  if (resources.length === 0) return { throttleTimeMs: 0, responses: answers }
  const response = await broker.controller.alterConfigs({ ...request, resources })
  return { ...response, responses: [...response.responses, ...answers] }
}

/** Gives the reason if it fails. */
function reload(
  { resourceName, configs }: AlterConfigsResource,
  { validateOnly }: AlterConfigsRequest,
  { config, tls, logger }: BrokerContext,
): string | null {
  if (resourceName !== String(config.nodeId)) {
    return `Each broker reloads its own stores, and this is broker ${config.nodeId}.`
  }
  const listeners = new Set<ListenerTls>()
  for (const edit of configs) {
    const listenerName = SSL_SETTING.exec(edit.name)?.[1]?.toUpperCase()
    const listener = listenerName === undefined ? undefined : tls.get(listenerName)
    if (listener === undefined || !changesNothing(edit, listener)) {
      return (
        `${quoted(edit.name)} cannot change while the broker runs. To reload a store, set only ` +
        'listener.name.NAME.ssl.keystore.location, or its truststore twin, to the present value.'
      )
    }
    listeners.add(listener)
  }
  try {
    for (const listener of listeners) listener.reload({ validateOnly })
    return null
  } catch (error) {
    if (!validateOnly) logger.error({ cause: messageOf(error) }, 'Kept the old TLS stores')
    return `The old stores stay in use. ${messageOf(error)}`
  }
}

function changesNothing(edit: AlterableConfig, { source }: ListenerTls): boolean {
  const key = STORE_SETTINGS.find((name) => name === SSL_SETTING.exec(edit.name)?.[2])
  const isSet = edit.configOperation === ConfigOperation.SET && edit.value !== null
  return key !== undefined && isSet && edit.value === source.get(key)
}
