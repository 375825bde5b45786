// Between bytes and the ways to write them.

const HEX_PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))
const DUMP_WIDTH_BYTES = 16

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64)
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at)
  return bytes
}

export function toBase64(bytes: Uint8Array): string {
  let binary = ''
  for (const byte of bytes) binary += String.fromCharCode(byte)
  return btoa(binary)
}

/** Null unless it is whole pairs of digits, with any white space among them. */
export function fromHex(hex: string): Uint8Array | null {
  const digits = hex.replaceAll(/\s/g, '')
  if (digits.length % 2 !== 0 || /[^\da-f]/i.test(digits)) return null
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16))
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => HEX_PAIRS[byte]).join(' ')
}

/** Lines of an offset, sixteen bytes and their ASCII. */
export function hexDump(bytes: Uint8Array, start: number, end: number): string {
  const lines = []
  for (let at = start; at < Math.min(end, bytes.length); at += DUMP_WIDTH_BYTES) {
    const line = bytes.subarray(at, at + DUMP_WIDTH_BYTES)
    const ascii = String.fromCharCode(...line).replaceAll(/[^ -~]/g, '.')
    const hex = toHex(line).padEnd(DUMP_WIDTH_BYTES * 3)
    lines.push(`${at.toString(16).padStart(8, '0')}  ${hex} ${ascii}`)
  }
  return lines.join('\n')
}

/** Bytes that are not UTF-8 become U+FFFD. A character that a cut has split is left out. */
export function toText(bytes: Uint8Array, isCut: boolean): string {
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes, { stream: isCut })
}

/** Whether it is UTF-8 with no control character but those of line breaks, tabs and colours. */
export function isText(bytes: Uint8Array, isCut: boolean): boolean {
  const controlsOfText = [0x09, 0x0a, 0x0d, 0x1b]
  if (bytes.some((byte) => byte < 0x20 && !controlsOfText.includes(byte))) return false
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: isCut })
    return true
  } catch {
    return false
  }
}
