import { StartError } from '../config/start-error.js'
import type { ControllerClient } from '../controller/controller-client.js'
import { quoted } from '../logging/printable.js'
import type { MetadataImage } from '../metadata/image.js'
import { ErrorCode, errorName } from '../protocol/errors.js'
import { USE_DEFAULT } from '../protocol/field-values.js'

const TIMEOUT_MS = 30_000

export interface InitialTopic {
  readonly partitions?: number | undefined
  readonly replicationFactor?: number | undefined
  readonly config?: Readonly<Record<string, string>> | undefined
}

export type InitialTopics = Readonly<Record<string, InitialTopic>>

/** Creates the topics that a broker is to start with. Those that exist are left as they are. */
export async function createInitialTopics(
  wanted: InitialTopics,
  image: MetadataImage,
  controller: ControllerClient,
): Promise<void> {
  const topics = Object.entries(wanted)
    .filter(([name]) => image.topicByName(name) === undefined)
    .map(([name, topic]) => ({
      name,
      numPartitions: topic.partitions ?? USE_DEFAULT,
      replicationFactor: topic.replicationFactor ?? USE_DEFAULT,
      assignments: [],
      configs: Object.entries(topic.config ?? {}).map(([key, value]) => ({ name: key, value })),
    }))
  if (topics.length === 0) return
  const response = await controller.createTopics({
    topics,
    timeoutMs: TIMEOUT_MS,
    validateOnly: false,
  })
  // Another broker may have been quicker.
  const failed = response.topics.find(
    ({ errorCode }) => errorCode !== ErrorCode.NONE && errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS,
  )
  if (failed === undefined) return
  const cause = failed.errorMessage ?? errorName(failed.errorCode)
  throw new StartError(`The topic ${quoted(failed.name)} cannot be created: ${cause}`)
}
