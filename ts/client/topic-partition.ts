export interface TopicPartition {
  readonly topic: string
  readonly partition: number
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

export function inPartitionOrder<One extends TopicPartition>(all: readonly One[]): One[] {
  return all.toSorted((a, b) => {
    if (a.topic === b.topic) return a.partition - b.partition
    return a.topic < b.topic ? -1 : 1
  })
}
