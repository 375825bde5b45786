/** Whatever came from a client or a file goes in a field, where it is escaped; never in a message. */
export type LogFields = Readonly<Record<string, unknown>>

export interface Logger {
  debug(fields: LogFields, message: string): void
  info(fields: LogFields, message: string): void
  warn(fields: LogFields, message: string): void
  error(fields: LogFields, message: string): void
}

/** Puts these fields first in every line. */
export function withFields(logger: Logger, first: LogFields): Logger {
  const at = (level: keyof Logger) => (fields: LogFields, message: string) => {
    logger[level]({ ...first, ...fields }, message)
  }
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') }
}

function discard(): void {}

export const silentLogger: Logger = { debug: discard, info: discard, warn: discard, error: discard }
