import { type MetadataStore, StoreError } from '../native/metadata-store.js'
import { MetadataDelta } from './delta.js'
import { MetadataImage } from './image.js'
import { decodeBatch } from './records.js'

/** An image, and how much the store holds to make it: what decides when a snapshot is due. */
export interface LoadedImage {
  readonly image: MetadataImage
  readonly snapshotBytes: number
  readonly bytesSinceSnapshot: number
}

export interface CaughtUp extends LoadedImage {
  readonly changedTopicIds: ReadonlySet<string>
}

export function nothingLoaded(clusterId: string): LoadedImage {
  return { image: MetadataImage.empty(clusterId), snapshotBytes: 0, bytesSinceSnapshot: 0 }
}

/** Replays all that the store holds beyond an image. */
export async function catchUp(store: MetadataStore, from: LoadedImage): Promise<CaughtUp> {
  const { snapshot, batches } = await store.read(from.image.offset + 1)
  const base = snapshot ? nothingLoaded(store.clusterId) : from
  const delta = new MetadataDelta(base.image)
  try {
    if (snapshot) delta.replay(decodeBatch(snapshot.data))
    for (const batch of batches) delta.replay(decodeBatch(batch))
  } catch (error) {
    if (error instanceof StoreError) throw error
    throw new StoreError('damaged', `its records do not replay: ${String(error)}`)
  }
  const firstOffset = snapshot?.endOffset ?? from.image.offset + 1
  const image = delta.apply(firstOffset + batches.length - 1)
  const changedTopicIds = delta.changedTopicIds()
  // A snapshot names the topics that are left, not those that have gone since the last image.
  if (snapshot) for (const { id } of from.image.topics()) changedTopicIds.add(id)
  return {
    image,
    snapshotBytes: snapshot?.data.length ?? from.snapshotBytes,
    bytesSinceSnapshot: batches.reduce((sum, batch) => sum + batch.length, base.bytesSinceSnapshot),
    changedTopicIds,
  }
}
