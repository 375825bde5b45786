import { StartError } from '../config/start-error.js'

const SYSTEMS = ['linux', 'darwin']
const PROCESSORS = ['x64', 'arm64']

interface Host {
  readonly platform: string
  readonly arch: string
}

/** Replaces the loader's message, which blames a bug of npm whatever the cause. */
export function explainLoadFailure(cause: unknown, host: Host): StartError {
  return new StartError(explanation(cause, host), { cause })
}

function explanation(cause: unknown, { platform, arch }: Host): string {
  if (platform === 'win32') {
    return "Klamm's broker does not run on Windows itself: install and start it inside WSL 2."
  }
  const name = `${platform}-${arch}`
  if (!SYSTEMS.includes(platform) || !PROCESSORS.includes(arch)) {
    return `Klamm's broker does not run on ${name}: it needs Linux or macOS, on x64 or arm64.`
  }
  const refusal = attemptsIn(cause).find((message) => !message.startsWith('Cannot find module'))
  return refusal === undefined
    ? `Klamm's addon for ${name} is missing: install Klamm on this machine with its optional ` +
        'dependencies, or from a tarball that was packed on the same platform.'
    : `Klamm's addon for ${name} cannot be loaded (${refusal}): install Klamm again on this machine.`
}

/** The loader chains one cause for each place where it looked, and keeps only their messages. */
function attemptsIn(error: unknown): string[] {
  if (!(error instanceof Error) || !(error.cause instanceof Error)) return []
  return [error.cause.message, ...attemptsIn(error.cause)]
}
