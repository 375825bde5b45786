interface PartitionError {
  partitionIndex: number
  errorCode: number
}

export interface TopicErrors {
  name: string
  topicId: string
  partitions: PartitionError[]
}

/** The answer to a commit or a deletion: each topic once, in the order of its first entry. */
export class PartitionErrors {
  readonly #topics = new Map<string, TopicErrors>()

  get topics(): TopicErrors[] {
    return [...this.#topics.values()]
  }

  add(name: string, topicId: string, partitionIndex: number, errorCode: number): void {
    // A request names its topics either all by name or all by id.
    const key = name || topicId
    let topic = this.#topics.get(key)
    if (!topic) this.#topics.set(key, (topic = { name, topicId, partitions: [] }))
    topic.partitions.push({ partitionIndex, errorCode })
  }
}
