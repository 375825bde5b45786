import { constants } from 'node:os'

/**
 * Resolves at the first SIGTERM or SIGINT. Later ones are swallowed rather than taken as a call to
 * hurry: under `npm start`, one Ctrl-C arrives twice, from the terminal and from npm.
 */
export function nextStopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    process.on('SIGTERM', resolve)
    process.on('SIGINT', resolve)
  })
}

/** A command that a signal ended before its work was done. */
export class Interrupted extends Error {
  override readonly name = 'Interrupted'
  /** What a shell reports of a process that the signal has killed. */
  readonly exitCode: number

  constructor(signal: NodeJS.Signals, consequence: string) {
    super(`Interrupted. ${consequence}`.trim())
    this.exitCode = 128 + constants.signals[signal]
  }
}

/** The result of the work, unless the signal comes first. */
export function untilSignal<Result>(
  work: Promise<Result>,
  stopSignal: Promise<NodeJS.Signals>,
  consequence: string,
): Promise<Result> {
  const interrupted = stopSignal.then((signal) => {
    throw new Interrupted(signal, consequence)
  })
  return Promise.race([work, interrupted])
}
