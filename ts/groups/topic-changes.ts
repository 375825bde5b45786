// What becomes of subscriptions and offsets when topics are created, grown or deleted.

import type { MetadataImage } from '../metadata/image.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import type { Operation } from './operation.js'

/** Takes the shard from its image to the next. */
export function followMetadata(
  op: Operation,
  image: MetadataImage,
  changedTopicIds: ReadonlySet<string>,
): void {
  const changed = new Set<string>()
  const deleted = new Set<string>()
  for (const topicId of changedTopicIds) {
    const before = op.image.topicById(topicId)
    const after = image.topicById(topicId)
    if (before?.partitions.length === after?.partitions.length) continue
    changed.add((before ?? after)!.name)
    if (!after) deleted.add(before!.name)
  }
  op.state.image = image
  if (changed.size === 0) return

  for (const group of op.state.groups.values()) {
    if (group.type === 'consumer') group.subscriptions.onTopicsChanged(changed, image)
    dropOffsets(op, group.groupId, (topic) => changed.has(topic), deleted)
  }
}

/** For topics that were deleted while the shard was not loaded. */
export function dropOffsetsOfDeletedTopics(op: Operation): void {
  for (const groupId of op.state.groups.keys()) dropOffsets(op, groupId, () => true, new Set())
}

function dropOffsets(
  op: Operation,
  groupId: string,
  isSuspect: (topic: string) => boolean,
  justDeleted: ReadonlySet<string>,
): void {
  const tombstones = op.state.offsets.tombstones(
    groupId,
    isSuspect,
    ({ topicId }, topic) => justDeleted.has(topic) || isOfDeletedTopic(op.image, topic, topicId),
  )
  if (tombstones.length === 0) return
  op.attempt(`drop offsets of deleted topics from group ${groupId}`, () => op.writeEach(tombstones))
}

function isOfDeletedTopic(image: MetadataImage, name: string, topicId: string): boolean {
  const topic = image.topicByName(name)
  // The record of a commit with a retention time has no room for the topic's id.
  if (topicId === ZERO_UUID) return !topic
  return topic ? topic.id !== topicId : image.wasDeleted(topicId)
}
