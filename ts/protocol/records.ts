/** Stands for record batches whose bytes stay in Rust. */
export interface RecordsRef {
  /** Decoded, the position of the bytes in their frame. To encode, any number that names them. */
  readonly ref: number
  readonly length: number
}

export type Records = Buffer | RecordsRef
