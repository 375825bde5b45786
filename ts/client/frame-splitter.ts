import { SIZE_PREFIX_BYTES } from '../protocol/headers.js'

/** Above the largest Fetch response that a broker with Kafka's defaults sends. */
const FRAME_BYTES_MAX = 128 * 1024 * 1024

/** Cuts a stream into the frames that it carries, each without its size. */
export class FrameSplitter {
  #chunks: Buffer[] = []
  #bufferedBytes = 0
  #neededBytes = SIZE_PREFIX_BYTES

  /** Gives the frames that this chunk completes. Throws for a size beyond the limit. */
  push(chunk: Buffer): Buffer[] {
    this.#chunks.push(chunk)
    this.#bufferedBytes += chunk.length
    if (this.#bufferedBytes < this.#neededBytes) return []
    const frames: Buffer[] = []
    let rest = Buffer.concat(this.#chunks)
    for (;;) {
      const size = rest.length < SIZE_PREFIX_BYTES ? 0 : rest.readUInt32BE()
      if (size > FRAME_BYTES_MAX) throw new Error(`an answer claims to have ${size} bytes`)
      this.#neededBytes = SIZE_PREFIX_BYTES + size
      if (rest.length < this.#neededBytes) break
      frames.push(rest.subarray(SIZE_PREFIX_BYTES, this.#neededBytes))
      rest = rest.subarray(this.#neededBytes)
    }
    this.#chunks = [rest]
    this.#bufferedBytes = rest.length
    return frames
  }
}
