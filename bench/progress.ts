const THREE_DIGITS = new Intl.NumberFormat('en-US', {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
})

/** Rounds differ by some percent, so further digits would be noise. */
export function formatNumber(value: number): string {
  return THREE_DIGITS.format(value)
}

/** Writes to stderr, which leaves stdout to the results. */
export function showProgress(message: string): void {
  console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${message}`)
}
