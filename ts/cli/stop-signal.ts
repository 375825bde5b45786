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
