import type { PartitionImage } from './image.js'

/**
 * The size of ISR below which the high watermark stands still. The controller and the leader must
 * agree on it. A replica that is being added does not count, or adding one could stop all writes.
 */
export function effectiveMinIsr(
  { replicas, adding }: Pick<PartitionImage, 'replicas' | 'adding'>,
  configured: number,
): number {
  return Math.min(configured, replicas.length - (adding?.length ?? 0))
}
