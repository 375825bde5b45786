import { quoted } from '../../logging/printable.js'

export function partitionName(topic: string, index: number): string {
  return `partition ${index} of ${quoted(topic)}`
}

/** The first few, for a message. */
export function listed(items: readonly string[], separator = ', ', shownMax = 5): string {
  const more = items.length > shownMax ? [`and ${items.length - shownMax} more`] : []
  return [...items.slice(0, shownMax), ...more].join(separator)
}
