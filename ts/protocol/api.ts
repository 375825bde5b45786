import type { Reader } from './reader.js'
import type { Records } from './records.js'
import type { Writer } from './writer.js'

/** A message in which any field, at any depth, may be left out. */
export type DeepPartial<T> = T extends Records
  ? T
  : T extends readonly (infer Element)[]
    ? readonly DeepPartial<Element>[]
    : T extends object
      ? { readonly [Field in keyof T]?: DeepPartial<T[Field]> }
      : T

/**
 * Decoding fills every field, with its default where the version lacks it, and ignores bytes after
 * the message. Encoding drops the fields that the version lacks.
 */
export interface Codec<Request, Response> {
  decodeRequest(reader: Reader, version: number): Request
  encodeResponse(writer: Writer, version: number, response: Response): void
  /** A field that is left out gets its default. */
  encodeRequest(writer: Writer, version: number, request: DeepPartial<Request>): void
  decodeResponse(reader: Reader, version: number): Response
}

export interface Api<Request, Response> {
  readonly key: number
  readonly name: string
  readonly minVersion: number
  readonly maxVersion: number
  /** From this version on, lengths are varints and every struct ends in tagged fields. */
  readonly firstFlexibleVersion: number
  readonly codec: Codec<Request, Response>
}

/** Loads its codec on first use, so that a start does not pay for APIs that nobody calls. */
export class LazyApi<Request, Response> implements Api<Request, Response> {
  #codec: Codec<Request, Response> | undefined

  constructor(
    readonly key: number,
    readonly name: string,
    readonly minVersion: number,
    readonly maxVersion: number,
    readonly firstFlexibleVersion: number,
    private readonly loadCodec: () => Codec<Request, Response>,
  ) {}

  get codec(): Codec<Request, Response> {
    return (this.#codec ??= this.loadCodec())
  }
}
