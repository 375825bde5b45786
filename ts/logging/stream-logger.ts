import type { Writable } from 'node:stream'
import type { LogLevel } from './log-level.js'
import { silentLogger, type Logger } from './logger.js'
import { printable } from './printable.js'
import { terminalLine } from './terminal-line.js'

export type LogFormat = 'json' | 'text' | 'coloured-text'

/** Beyond this, lines are dropped: a reader that stalls must not stall the broker or swell it. */
export const UNREAD_BYTES_MAX = 1024 * 1024

export function logFormatFor(stream: { isTTY?: boolean; hasColors(): boolean }): LogFormat {
  if (stream.isTTY !== true) return 'json'
  return stream.hasColors() ? 'coloured-text' : 'text'
}

export function createLogger(level: LogLevel, stream: Writable, format: LogFormat): Logger {
  if (level === 'silent') return silentLogger

  // A silent broker is spared the 20 ms that pino takes to load.
  const { pino }: typeof import('pino') = require('pino')

  // A closed pipe or a full disk costs log lines and nothing more.
  stream.on('error', () => {})

  let droppedLines = 0
  const write = (json: string): void => {
    if (stream.writableLength > UNREAD_BYTES_MAX) {
      if (droppedLines++ === 0) stream.once('drain', reportDroppedLines)
      return
    }
    const line =
      format === 'json' ? printable(json.trimEnd()) : terminalLine(json, format === 'coloured-text')
    stream.write(`${line}\n`)
  }
  const reportDroppedLines = (): void => {
    const count = droppedLines
    droppedLines = 0
    logger.warn({ count }, 'Dropped log lines while the log was not being read')
  }

  const logger = pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: pino.stdSerializers.err, error: pino.stdSerializers.err },
    },
    { write },
  )
  return logger
}
