/** The numbers from 0 up to, but without, `count`. */
export const range = (count) => Array.from({ length: count }, (_, index) => index)

/** Calls `make(index)` that often at once, and gives what they resolve to. */
export const times = (count, make) => Promise.all(range(count).map((index) => make(index)))
