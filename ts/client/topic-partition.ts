export interface TopicPartition {
  readonly topic: string
  readonly partition: number
}

export interface TopicPartitions {
  readonly topic: string
  readonly partitions: readonly number[]
}

export function nameOf({ topic, partition }: TopicPartition): string {
  return `${topic}-${partition}`
}

export function byTopic<One extends TopicPartition>(all: readonly One[]): [string, One[]][] {
  const groups = new Map<string, One[]>()
  for (const one of all) {
    const group = groups.get(one.topic) ?? []
    group.push(one)
    groups.set(one.topic, group)
  }
  return [...groups]
}

export function inTopicOrder(all: readonly TopicPartitions[]): TopicPartitions[] {
  return all
    .map(({ topic, partitions }) => ({ topic, partitions: partitions.toSorted((a, b) => a - b) }))
    .toSorted((a, b) => (a.topic < b.topic ? -1 : 1))
}

export function inPartitionOrder<One extends TopicPartition>(all: readonly One[]): One[] {
  return all.toSorted((a, b) => {
    if (a.topic === b.topic) return a.partition - b.partition
    return a.topic < b.topic ? -1 : 1
  })
}
