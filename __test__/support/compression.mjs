// Kafka's codecs, from libraries that share no code with the broker's.

import { gunzipSync, gzipSync } from 'node:zlib'

import zstd from '@bokuweb/zstd-wasm'
import lz4 from 'lz4js'
import xxhash from 'lz4js/xxh32.js'
import snappy from 'snappyjs'

await zstd.init()

/** By the number that a batch's attributes give them. */
export const CODEC_NAMES = ['none', 'gzip', 'snappy', 'lz4', 'zstd']

const XERIAL_MAGIC = Buffer.from('82534e4150505900', 'hex')
const XERIAL_HEADER = Buffer.concat([XERIAL_MAGIC, Buffer.from('0000000100000001', 'hex')])
const XERIAL_BLOCK_BYTES = 32 * 1024
const LZ4_BLOCK_BYTES = 4 * 1024 * 1024
const LZ4_MAX_RATIO = 255
/** For zstd frames that do not state their size, such as the Java client's. */
const ZSTD_MAX_OUTPUT_BYTES = 8 * 1024 * 1024

/** `snappy` is librdkafka's raw block, `snappy-xerial` Java's framing. Kafka refuses `lz4-linked`. */
const COMPRESSORS = {
  none: (bytes) => bytes,
  gzip: gzipSync,
  snappy: snappy.compress,
  'snappy-xerial': compressXerial,
  lz4: compressIndependentLz4,
  'lz4-linked': lz4.compress,
  zstd: (bytes) => zstd.compress(bytes, 3),
}

const DECOMPRESSORS = {
  none: (bytes) => bytes,
  gzip: gunzipSync,
  snappy: (bytes) => (isXerial(bytes) ? decompressXerial(bytes) : snappy.uncompress(bytes)),
  lz4: (bytes) => lz4.decompress(bytes, lz4RoomFor(bytes)),
  zstd: (bytes) => zstd.decompress(bytes, { defaultHeapSize: ZSTD_MAX_OUTPUT_BYTES }),
}

export function codecNumber(compression) {
  if (!(compression in COMPRESSORS)) throw new Error(`${compression} is not a compression`)
  return CODEC_NAMES.indexOf(compression.split('-')[0])
}

export function compress(compression, bytes) {
  return Buffer.from(COMPRESSORS[compression](bytes))
}

export function decompress(codecName, bytes) {
  return Buffer.from(DECOMPRESSORS[codecName](bytes))
}

/** By itself lz4js clears 4 MiB for each frame, however small. */
function lz4RoomFor(frame) {
  return Math.min(frame.length * LZ4_MAX_RATIO, lz4.decompressBound(frame))
}

function isXerial(bytes) {
  return XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length))
}

function compressXerial(bytes) {
  const parts = [XERIAL_HEADER]
  for (let at = 0; at < bytes.length; at += XERIAL_BLOCK_BYTES) {
    const block = snappy.compress(bytes.subarray(at, at + XERIAL_BLOCK_BYTES))
    const size = Buffer.alloc(4)
    size.writeInt32BE(block.length)
    parts.push(size, block)
  }
  return Buffer.concat(parts)
}

/** As strict as kafka-python, which compares the version fields too. */
function decompressXerial(bytes) {
  if (!XERIAL_HEADER.equals(bytes.subarray(0, XERIAL_HEADER.length))) {
    throw new Error('The xerial header does not have version 1 in big-endian order')
  }
  const blocks = []
  for (let at = XERIAL_HEADER.length; at < bytes.length;) {
    const end = at + 4 + bytes.readInt32BE(at)
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, end)))
    at = end
  }
  return Buffer.concat(blocks)
}

/** lz4js links its blocks, so each block comes from a frame of its own. */
function compressIndependentLz4(bytes) {
  const header = Buffer.from('04224d18' + '6070' + '00', 'hex')
  header[6] = xxhash.hash(0, header, 4, 2) >> 8
  const endMark = Buffer.alloc(4)
  const parts = [header]
  for (let at = 0; at < bytes.length; at += LZ4_BLOCK_BYTES) {
    const frame = lz4.compress(bytes.subarray(at, at + LZ4_BLOCK_BYTES))
    parts.push(frame.subarray(header.length, -endMark.length))
  }
  return Buffer.concat([...parts, endMark])
}
