import { quoted } from '../logging/printable.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { MetadataImage, TopicImage } from './image.js'

/** Throws ApiError if there is no such topic. */
export function existingTopic(image: MetadataImage, name: string): TopicImage {
  const topic = image.topicByName(name)
  if (topic) return topic
  throw new ApiError(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, `There is no topic ${quoted(name)}.`)
}
