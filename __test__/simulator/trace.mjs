import * as apis from '#dist/protocol/generated/apis.js'

const FNV_PRIME = 0x0100_0193

/** A hash of all that happens in a run and, if `print` is given, a line for each thing. */
export class Trace {
  #hash = 0x811c_9dc5 | 0

  constructor(scheduler, print, printsMessages) {
    this.scheduler = scheduler
    this.print = print
    this.printsMessages = printsMessages
  }

  get hash() {
    return (this.#hash >>> 0).toString(16).padStart(8, '0')
  }

  step() {
    this.#mix(Math.floor(this.scheduler.nowMs * 1000) | 0)
  }

  /** `describe` gives the line. It is called only if that is printed. */
  note(who, describe) {
    this.print?.(`${this.scheduler.nowMs.toFixed(3).padStart(10)} ${who.padEnd(10)} ${describe()}`)
  }

  message(end, message) {
    const { bytes } = message
    this.#mix(end.id)
    for (let at = 0; at < bytes?.length; at++) this.#mix(bytes[at])
    if (!this.printsMessages) return
    this.note(end.host, () => `to ${end.peerHost} on ${end.id}: ${describeMessage(message)}`)
  }

  #mix(number) {
    this.#hash = Math.imul(this.#hash ^ number, FNV_PRIME)
  }
}

export function show(value) {
  return JSON.stringify(value, (_key, part) => {
    if (typeof part === 'bigint' || part instanceof Error) return String(part)
    return part?.type === 'Buffer' ? `${part.data.length} bytes` : part
  })
}

function describeMessage(message) {
  const { bytes } = message
  if (bytes === undefined) return show(message)
  const json = /\{".*\}$/.exec(bytes.toString('latin1'))?.[0]
  if (json !== undefined || !('mayRepeat' in message)) return json ?? `${bytes.length} bytes`
  return Object.values(apis).find((api) => api.key === bytes.readInt16BE(0))?.name
}
