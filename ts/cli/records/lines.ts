// Cuts bytes into lines, as editors and other systems write them.

/** Far above what a broker takes by default, even as JSON. */
const LINE_BYTES_MAX = 64 * 1024 * 1024

const LINE_FEED = 0x0a
const CARRIAGE_RETURN = 0x0d
const UTF8_MARK = Buffer.of(0xef, 0xbb, 0xbf)
const UTF16_MARKS = [Buffer.of(0xff, 0xfe), Buffer.of(0xfe, 0xff)]

/** What is wrong with one line, as a sentence without its full stop. */
export class BadLine extends Error {
  override readonly name = 'BadLine'
}

export class LineSplitter {
  /** Of the line that was given last, or refused. The first is 1. */
  number = 0
  #pieces: Buffer[] = []
  #pieceBytes = 0

  constructor(private readonly lineBytesMax = LINE_BYTES_MAX) {}

  /** The lines that this chunk completes, without their LF or CRLF. Throws BadLine. */
  *push(chunk: Buffer): Generator<Buffer> {
    let start = 0
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
      this.#keep(chunk.subarray(start, end))
      const line = this.#take()
      yield line.at(-1) === CARRIAGE_RETURN ? line.subarray(0, -1) : line
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start))
  }

  /** The last line, if no line feed ended it. */
  *end(): Generator<Buffer> {
    const line = this.#take()
    if (line.length > 0) yield line
  }

  #keep(piece: Buffer): void {
    this.#pieces.push(piece)
    this.#pieceBytes += piece.length
    if (this.#pieceBytes <= this.lineBytesMax) return
    this.number++
    throw new BadLine(`It is longer than ${this.lineBytesMax} bytes`)
  }

  #take(): Buffer {
    const line = this.#pieces.length === 1 ? this.#pieces[0]! : Buffer.concat(this.#pieces)
    this.#pieces = []
    this.#pieceBytes = 0
    return ++this.number === 1 ? withoutMark(line) : line
  }
}

function withoutMark(line: Buffer): Buffer {
  const startsWith = (mark: Buffer) => mark.equals(line.subarray(0, mark.length))
  if (UTF16_MARKS.some(startsWith)) {
    throw new BadLine('The input is UTF-16. Convert it with "iconv -f UTF-16 -t UTF-8"')
  }
  return startsWith(UTF8_MARK) ? line.subarray(UTF8_MARK.length) : line
}
