import type { Logger } from '../logging/logger.js'
import type { MetadataImage } from '../metadata/image.js'
import type { Engine, LogName } from '../native/engine.js'
import type { NativeLog } from '../native/native-log.js'
import { asApiError } from '../protocol/errors.js'
import type { LocalTopic } from './local-topic.js'

/** Opens and removes the replicas' folders, and tells the operator what that took. */
export class ReplicaLogs {
  constructor(
    private readonly nodeId: number,
    private readonly engine: Engine,
    private readonly logger: Logger,
  ) {}

  async open(topic: LocalTopic, index: number): Promise<NativeLog> {
    const log = await this.engine.openLog(topic.logName(index), topic.config)
    const name = { topic: topic.image.name, partition: index }
    const { scannedBytes, cutBytes, setAside } = log.recovery
    if (setAside !== undefined) {
      this.logger.warn(
        { ...name, setAside },
        'Set aside the folder of an earlier topic of this name, which the metadata lacks',
      )
    }
    if (cutBytes > 0) this.logger.warn({ ...name, cutBytes }, 'Moved a torn tail to a .cut file')
    else if (scannedBytes > 0) this.logger.info({ ...name, scannedBytes }, 'Recovered a partition')
    return log
  }

  delete(name: LogName): Promise<void> {
    return this.engine.deleteLog(name).catch((error: unknown) => this.noteKept(name, error))
  }

  /** Rejects with ApiError. */
  async setAside(name: LogName, message: string): Promise<void> {
    const setAside = await this.engine.setAsideLog(name)
    const { topic, partition } = name
    if (setAside !== null) this.logger.warn({ topic, partition, setAside }, message)
  }

  /** For a replica that this broker no longer has, with no proof that its records are elsewhere. */
  setAsideStray(name: LogName): Promise<void> {
    const message = 'Set aside a replica that has moved to other brokers. It can be deleted'
    return this.setAside(name, message).catch((error: unknown) => this.noteKept(name, error))
  }

  /** The folders that no replica has opened. The engine has logged a disk error already. */
  unopened(): Promise<LogName[]> {
    return this.engine.unopenedLogs().catch((error: unknown) => (asApiError(error), []))
  }

  /** Only a committed deletion removes data: a topic that is merely missing keeps its folders. */
  async clearAway(name: LogName, image: MetadataImage): Promise<void> {
    if (image.wasDeleted(name.topicId)) return this.delete(name)
    const state = image.topicById(name.topicId)?.partitions[name.partition]
    if (state?.replicas.includes(this.nodeId) === false) return this.setAsideStray(name)
  }

  private noteKept(name: LogName, error: unknown): void {
    const fields = { ...name, cause: asApiError(error).message }
    this.logger.error(fields, 'A removed partition stays on the disk until the next start')
  }
}
