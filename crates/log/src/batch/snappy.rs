//! Snappy as Kafka's clients use it: one raw block (librdkafka), or xerial's framing (Java).

use std::io::{self, Write};

use super::decompress::{Decoder, MAX_DECOMPRESSED_BYTES, room};

/// The magic, then the version and the oldest compatible version, both big-endian.
const XERIAL_HEADER: &[u8; 16] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
const XERIAL_MAGIC_BYTES: usize = 8;
const XERIAL_BLOCK_BYTES: usize = 32 << 10;

/// Snappy's densest element turns 3 bytes into 64.
const MAX_EXPANSION: usize = 22;

pub(super) struct Blocks<'a> {
    rest: &'a [u8],
    is_framed: bool,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(body: &'a [u8]) -> Self {
        let framed = after_xerial_header(body);
        Self { rest: framed.unwrap_or(body), is_framed: framed.is_some() }
    }

    fn next_block(&mut self) -> Option<&'a [u8]> {
        if !self.is_framed {
            return Some(std::mem::take(&mut self.rest));
        }
        let (length, rest) = self.rest.split_first_chunk()?;
        let (block, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        // Streams may be concatenated.
        self.rest = after_xerial_header(rest).unwrap_or(rest);
        Some(block)
    }
}

fn after_xerial_header(bytes: &[u8]) -> Option<&[u8]> {
    let (header, rest) = bytes.split_at_checked(XERIAL_HEADER.len())?;
    header.starts_with(&XERIAL_HEADER[..XERIAL_MAGIC_BYTES]).then_some(rest)
}

impl Decoder for Blocks<'_> {
    fn next_piece(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        while !self.rest.is_empty() {
            let block =
                self.next_block().ok_or_else(|| io::Error::other("a snappy block is cut short"))?;
            let declared = snap::raw::decompress_len(block)?;
            if declared > (block.len() * MAX_EXPANSION).min(MAX_DECOMPRESSED_BYTES as usize) {
                let size = block.len();
                let reason = format!("a snappy block of {size} bytes claims to hold {declared}");
                return Err(io::Error::other(reason));
            }
            let length = snap::raw::Decoder::new().decompress(block, room(buffer, declared))?;
            if length > 0 {
                return Ok(length);
            }
        }
        Ok(0)
    }
}

/// Writes xerial's framing, which every client reads. Each write makes one block.
pub(super) struct XerialWriter<W> {
    output: W,
    encoder: snap::raw::Encoder,
}

impl<W: Write> XerialWriter<W> {
    pub(super) fn new(mut output: W) -> io::Result<Self> {
        output.write_all(XERIAL_HEADER)?;
        Ok(Self { output, encoder: snap::raw::Encoder::new() })
    }
}

impl<W: Write> Write for XerialWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(XERIAL_BLOCK_BYTES);
        let block = self.encoder.compress_vec(&bytes[..taken])?;
        self.output.write_all(&(block.len() as u32).to_be_bytes())?;
        self.output.write_all(&block)?;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
