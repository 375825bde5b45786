import type { MetadataImage } from './image.js'

/** A part of the broker that reconciles itself to the metadata. */
export interface MetadataPublisher {
  /**
   * Gets committed images in order, one at a time; it may not get every one. `changedTopicIds` has
   * each topic that differs from the last image it got, which in the first call is every topic.
   * That includes a deleted topic, which the image lacks, and every topic when the brokers' defaults
   * for topics have changed. A rejection stops the broker.
   */
  publish(image: MetadataImage, changedTopicIds: ReadonlySet<string>): Promise<void>
}
