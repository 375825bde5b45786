import { createReadStream } from 'node:fs'
import { readAtMost } from '../protocol/read-at-most.js'
import { STANDARD_INPUT } from './flags.js'

/** The bytes of a file that a flag names, which may be standard input. */
export function readInput(file: string, maxBytes: number): Promise<Buffer> {
  return readAtMost(file === STANDARD_INPUT ? process.stdin : createReadStream(file), maxBytes)
}
