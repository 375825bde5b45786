import type { Clock } from '../time/clock.js'
import type { LogFields, Logger } from './logger.js'

const INTERVAL_MS = 10_000
const LINES_PER_KIND = 20
/** Beyond these, lines are told apart by their message alone. */
const MAX_KINDS = 20

interface Kind {
  readonly level: keyof Logger
  readonly message: string
  lines: number
  last: LogFields
}

/**
 * For lines that clients can cause, so that no flood fills the disk. Each kind of line has an
 * allowance of its own, so that a flood of one does not hide another. The rest are counted.
 */
export class BoundedLogger implements Logger {
  private readonly kinds = new Map<string, Kind>()

  constructor(
    private readonly logger: Logger,
    private readonly clock: Clock,
    private readonly linesPerKind = LINES_PER_KIND,
  ) {}

  debug(fields: LogFields, message: string): void {
    this.logger.debug(fields, message)
  }

  info(fields: LogFields, message: string): void {
    this.write('info', fields, message)
  }

  warn(fields: LogFields, message: string): void {
    this.write('warn', fields, message)
  }

  error(fields: LogFields, message: string): void {
    this.write('error', fields, message)
  }

  private write(level: keyof Logger, fields: LogFields, message: string): void {
    const { kinds } = this
    if (kinds.size === 0) this.clock.after(INTERVAL_MS, () => this.endInterval())
    const { cause } = fields
    let key = typeof cause === 'string' ? message + cause.replaceAll(/-?\d+/g, '') : message
    if (kinds.size >= MAX_KINDS && !kinds.has(key)) key = message
    const kind = kinds.get(key) ?? { level, message, lines: 0, last: fields }
    kinds.set(key, kind)
    kind.last = fields
    if (++kind.lines <= this.linesPerKind) this.logger[level](fields, message)
  }

  private endInterval(): void {
    for (const { level, message, lines, last } of this.kinds.values()) {
      if (lines > this.linesPerKind) {
        this.logger[level]({ ...last, times: lines - this.linesPerKind }, message)
      }
    }
    this.kinds.clear()
  }
}
