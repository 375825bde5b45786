import type { StoredSnapshot } from '../native/metadata-store.js'
import type { MetadataImage } from './image.js'
import { encodeBatch, type MetadataRecord } from './records.js'

/** A snapshot is the one batch that leads from the empty image to this one. */
export function snapshotOf(image: MetadataImage): StoredSnapshot {
  const records: MetadataRecord[] = [
    { type: 'controller', id: image.controllerId },
    { type: 'producerIds', nextProducerId: image.nextProducerId.toString() },
  ]
  for (const broker of image.brokers.values()) records.push({ type: 'broker', broker })
  for (const [brokerId, configs] of image.brokerConfigs) {
    records.push({ type: 'brokerConfigs', brokerId, configs })
  }
  for (const group of image.groupConfigs.values()) records.push({ type: 'groupConfigs', ...group })
  for (const id of image.deletedTopicIds) records.push({ type: 'removeTopic', id })
  for (const { id, name, configs, partitions } of image.topics()) {
    records.push({ type: 'topic', id, name, configs, partitions })
  }
  for (const acl of image.acls.values()) records.push({ type: 'acl', acl })
  for (const user of image.scramCredentials.values()) {
    records.push({ type: 'scramCredentials', ...user })
  }
  if (image.initialUserNames.size > 0) {
    records.push({ type: 'initialUsers', names: [...image.initialUserNames] })
  }
  for (const entry of image.clientQuotas.values()) records.push({ type: 'clientQuotas', ...entry })
  return { endOffset: image.offset + 1, data: encodeBatch(records) }
}
