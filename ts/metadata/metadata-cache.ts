import type { MetadataImage } from './image.js'

export interface MetadataCache {
  /**
   * The newest image that every publisher has finished with, so a partition that it shows as led
   * here is ready for requests. Read it again after an await.
   */
  readonly image: MetadataImage
}
