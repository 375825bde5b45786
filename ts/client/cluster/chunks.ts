/** Cuts a list so that each request, and each decision of the controller, stays of moderate size. */
export function* chunksOf<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let first = 0; first < items.length; first += size) yield items.slice(first, first + size)
}
