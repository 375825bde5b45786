import { statfs } from 'node:fs/promises'
import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { DescribeLogDirsApi } from '../protocol/generated/apis.js'
import type {
  DescribeLogDirsRequest,
  DescribeLogDirsResponse,
  DescribeLogDirsTopic,
} from '../protocol/generated/describe-log-dirs.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import { onCluster } from './access/checks.js'
import type { ApiHandler } from './handler.js'

export const describeLogDirsHandler: ApiHandler<DescribeLogDirsRequest, DescribeLogDirsResponse> = {
  api: DescribeLogDirsApi,
  access: onCluster(AclOperation.DESCRIBE, (errorCode) => ({
    throttleTimeMs: 0,
    errorCode,
    results: [],
  })),

  async handle(request, exchange, { config, replicas }) {
    const { bsize, blocks, bavail } = await statfs(config.dataDir)
    const folder = {
      errorCode: ErrorCode.NONE,
      logDir: config.dataDir,
      topics: describeTopics(request, replicas),
      totalBytes: blocks * bsize,
      usableBytes: bavail * bsize,
      isCordoned: false,
    }
    exchange.respond({ throttleTimeMs: 0, errorCode: ErrorCode.NONE, results: [folder] })
  },
}

function describeTopics(
  { topics }: DescribeLogDirsRequest,
  replicas: ReplicaManager,
): DescribeLogDirsTopic[] {
  const asked = new Map<string, Set<number>>()
  for (const { topic, partitions } of topics ?? []) {
    const indexes = asked.get(topic) ?? new Set()
    for (const index of partitions) indexes.add(index)
    asked.set(topic, indexes)
  }
  return [...replicas.topics()].flatMap(({ image: { name }, partitions: all }) => {
    const partitions = all.flatMap((partition, partitionIndex) =>
      partition !== undefined && (topics === null || asked.get(name)?.has(partitionIndex))
        ? [
            {
              partitionIndex,
              partitionSize: partition.log.sizeBytes,
              offsetLag: 0,
              isFutureKey: false,
            },
          ]
        : [],
    )
    return partitions.length > 0 ? [{ name, partitions }] : []
  })
}
