import { printable } from './printable.js'

const LEVEL_COLOURS: Readonly<Record<string, number>> = { debug: 90, info: 32, warn: 33, error: 31 }

/** Turns a JSON log line into `12:00:00.000 INFO  Message name=value`, in local time. */
export function terminalLine(json: string, hasColours: boolean): string {
  const { time, level, msg, ...fields }: Record<string, unknown> = JSON.parse(json)
  const paint = (colour: number | undefined, text: string): string => {
    return hasColours ? `\x1b[${colour}m${text}\x1b[0m` : text
  }
  return [
    paint(90, timeOfDay(new Date(String(time)))),
    paint(LEVEL_COLOURS[String(level)], String(level).toUpperCase().padEnd(5)),
    printable(String(msg)),
    ...Object.entries(fields).map(([name, value]) => {
      return paint(90, `${printable(name)}=`) + printable(fieldText(value))
    }),
  ].join(' ')
}

function timeOfDay(date: Date): string {
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`
}

/** Text that could pass for another field keeps its quotes. */
function fieldText(value: unknown): string {
  const items: unknown[] = Array.isArray(value) ? value : [value]
  const isPlain = items.every((item) => typeof item === 'string' && /^[^\s"=,]+$/.test(item))
  return isPlain && items.length > 0 ? items.join(',') : JSON.stringify(value)
}
