const MAX_ANSWERS_PER_GROUP = 4

/**
 * Kafka answers each mention of a group, which lets a small request ask for gigabytes. This drops
 * the later mentions. One without a group id is always kept.
 */
export function limitRepeats<Mention>(
  mentions: readonly Mention[],
  groupIdOf: (mention: Mention) => string | undefined,
): Mention[] {
  const counts = new Map<string, number>()
  return mentions.filter((mention) => {
    const groupId = groupIdOf(mention)
    if (groupId === undefined) return true
    const count = (counts.get(groupId) ?? 0) + 1
    counts.set(groupId, count)
    return count <= MAX_ANSWERS_PER_GROUP
  })
}
