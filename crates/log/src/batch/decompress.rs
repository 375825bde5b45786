//! Decompresses a batch piece by piece, whatever sizes it declares.

use std::cell::Cell;
use std::io::{self, Read};

use flate2::bufread::MultiGzDecoder;
use zstd::zstd_safe::{DCtx, ResetDirective};

use super::records::Source;
use super::{lz4, snappy};
use crate::config::Compression;
use crate::error::{LogError, Result};

/// What any batch may decompress to, whatever the settings. It bounds time, not memory: the output
/// is never held whole.
pub(super) const MAX_DECOMPRESSED_BYTES: u64 = 256 << 20;

const PIECE_BYTES: usize = 64 << 10;

/// A thread drops a buffer or a context that an unusual batch has grown beyond this.
const MAX_KEPT_BYTES: usize = 4 << 20;

thread_local! {
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static ZSTD_CONTEXT: Cell<Option<DCtx<'static>>> = const { Cell::new(None) };
}

pub(super) trait Decoder {
    /// Decodes the next piece into the start of `buffer`, which it may grow, and returns its
    /// length. That is 0 only at the end.
    fn next_piece(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize>;
}

/// The first `length` bytes of a buffer, which is zeroed only where it has to grow.
pub(super) fn room(buffer: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if buffer.len() < length {
        *buffer = vec![0; length];
    }
    &mut buffer[..length]
}

struct Reading<R>(R);

impl<R: Read> Decoder for Reading<R> {
    fn next_piece(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        self.0.read(room(buffer, PIECE_BYTES))
    }
}

pub(super) struct Decompressed<'a> {
    decoder: &'a mut dyn Decoder,
    buffer: Vec<u8>,
    /// The part of the buffer that has not been passed yet.
    start: usize,
    end: usize,
    decoded_bytes: u64,
    max_bytes: u64,
}

impl Decompressed<'_> {
    pub(super) fn lower_limit(&mut self, max_bytes: u64) {
        self.max_bytes = self.max_bytes.min(max_bytes);
    }

    #[inline(never)]
    fn refill(&mut self) -> Result<()> {
        let length = self.decoder.next_piece(&mut self.buffer).map_err(undecodable)?;
        (self.start, self.end) = (0, length);
        self.decoded_bytes += length as u64;
        if self.decoded_bytes > self.max_bytes {
            return Err(LogError::InvalidBatch(format!(
                "it decompresses to over {} bytes (klamm.batch.max.decompressed.bytes)",
                self.max_bytes
            )));
        }
        Ok(())
    }
}

impl Source for Decompressed<'_> {
    #[inline]
    fn peek(&mut self) -> Result<&[u8]> {
        if self.start == self.end {
            self.refill()?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.start += bytes;
    }

    #[inline]
    fn position(&self) -> u64 {
        self.decoded_bytes - (self.end - self.start) as u64
    }
}

/// Runs `read` on the decompressed form of `body`.
pub(super) fn decompress<T>(
    codec: Compression,
    body: &[u8],
    read: impl FnOnce(&mut Decompressed<'_>) -> Result<T>,
) -> Result<T> {
    let run = |decoder: &mut dyn Decoder| {
        let (buffer, max_bytes) = (BUFFER.take(), MAX_DECOMPRESSED_BYTES);
        let mut source =
            Decompressed { decoder, buffer, start: 0, end: 0, decoded_bytes: 0, max_bytes };
        let result = read(&mut source);
        if source.buffer.len() <= MAX_KEPT_BYTES {
            BUFFER.set(source.buffer);
        }
        result
    };
    match codec {
        Compression::None => run(&mut Reading(body)),
        Compression::Gzip => run(&mut Reading(MultiGzDecoder::new(body))),
        Compression::Snappy => run(&mut snappy::Blocks::new(body)),
        Compression::Lz4 => run(&mut lz4::Frame::new(body).map_err(undecodable)?),
        Compression::Zstd => {
            // The library refuses a window above 128 MiB, which is what level 22 uses.
            let mut context = ZSTD_CONTEXT.take().unwrap_or_default();
            let result = run(&mut Reading(zstd::Decoder::with_context(body, &mut context)));
            let is_reset = context.reset(ResetDirective::SessionOnly).is_ok();
            if is_reset && context.sizeof() <= MAX_KEPT_BYTES {
                ZSTD_CONTEXT.set(Some(context));
            }
            result
        }
    }
}

fn undecodable(cause: io::Error) -> LogError {
    LogError::Undecodable(cause.to_string())
}
