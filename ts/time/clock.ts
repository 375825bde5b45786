export interface Timer {
  cancel(): void
}

/** The broker's time. Whatever ages, expires or waits reads it here, so that a test can move it. */
export interface Clock {
  /** Milliseconds since the Unix epoch. It can step back. */
  wallMs(): number
  /** Milliseconds since an arbitrary start. It never steps back. */
  monotonicMs(): number
  after(delayMs: number, callback: () => void): Timer
}
