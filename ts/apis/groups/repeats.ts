const MAX_ANSWERS = 4

/**
 * Kafka answers each mention of a group, which lets a small request ask for gigabytes. This drops
 * the later mentions. One without a group id is always kept.
 */
export function limitRepeats<Mention>(
  mentions: readonly Mention[],
  groupIdOf: (mention: Mention) => string | undefined,
): Mention[] {
  const isWithinLimit = repeatLimit()
  return mentions.filter((mention) => {
    const groupId = groupIdOf(mention)
    return groupId === undefined || isWithinLimit(groupId)
  })
}

/** Gives a function that counts a mention of something, and says whether to answer it. */
export function repeatLimit(): (key: string) => boolean {
  const counts = new Map<string, number>()
  return (key) => {
    const count = (counts.get(key) ?? 0) + 1
    counts.set(key, count)
    return count <= MAX_ANSWERS
  }
}
