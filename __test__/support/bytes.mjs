/** Spaces may group the digits. */
export const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')

/** The parts behind their size, as a request or a response goes over the wire. */
export function framed(...parts) {
  const frame = Buffer.concat([Buffer.alloc(4), ...parts])
  frame.writeInt32BE(frame.length - 4)
  return frame
}
