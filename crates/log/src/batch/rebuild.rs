//! Writes a batch's records anew, in any codec.

use std::io::{self, BufWriter, Write};

use flate2::write::GzEncoder;
use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};

use super::decompress::decompress;
use super::records::Source;
use super::snappy::XerialWriter;
use super::{HEADER_BYTES, Header};
use crate::config::{Compression, LogConfig};
use crate::error::{LogError, Result};

/// Encoders are slow on the few bytes of a record's fields, so they are fed in pieces this large.
const PIECE_BYTES: usize = 32 << 10;

/// What a record has relative to its batch's header.
pub(super) struct Deltas {
    pub(super) timestamp_ms: i64,
    pub(super) offset: i32,
}

/// The new body of a batch whose records have been validated. `edit` gets each record's index and
/// deltas, and returns its new deltas, or `None` to leave it out.
pub(super) fn rebuild(
    header: &Header,
    body: &[u8],
    target: Compression,
    config: &LogConfig,
    edit: impl Fn(i32, Deltas) -> Option<Deltas>,
) -> Result<Vec<u8>> {
    let limit = config.max_message_bytes;
    let mut output = BoundedOutput { body: Vec::new(), batch_bytes: HEADER_BYTES, limit };
    let encoded = encode(target, config, &mut output, |encoder| {
        let mut encoder = BufWriter::with_capacity(PIECE_BYTES, encoder);
        let count = header.record_count();
        let copy =
            |codec| decompress(codec, body, |from| copy_records(from, count, &edit, &mut encoder));
        header.compression().and_then(copy).map_err(io::Error::other)?;
        encoder.into_inner().map(drop).map_err(io::Error::from)
    });
    match encoded {
        Ok(()) => Ok(output.body),
        Err(_) if output.batch_bytes > limit as usize => {
            Err(LogError::MessageTooLarge { bytes: output.batch_bytes, limit })
        }
        Err(cause) => Err(cannot_encode(cause)),
    }
}

pub(super) fn encode(
    codec: Compression,
    config: &LogConfig,
    output: &mut impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    match codec {
        Compression::None => write(output),
        Compression::Snappy => write(&mut XerialWriter::new(output)?),
        Compression::Gzip => {
            let level = u32::try_from(config.gzip_level.min(9)).map(flate2::Compression::new);
            let mut encoder = GzEncoder::new(output, level.unwrap_or_default());
            write(&mut encoder)?;
            encoder.try_finish()
        }
        Compression::Lz4 => {
            let frame =
                FrameInfo::new().block_mode(BlockMode::Independent).block_size(BlockSize::Max64KB);
            let mut encoder = FrameEncoder::with_frame_info(frame, output);
            write(&mut encoder)?;
            Ok(encoder.try_finish()?)
        }
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(output, config.zstd_level)?;
            write(&mut encoder)?;
            encoder.do_finish()
        }
    }
}

fn copy_records(
    source: &mut impl Source,
    count: i32,
    edit: impl Fn(i32, Deltas) -> Option<Deltas>,
    output: &mut impl Write,
) -> Result<()> {
    let mut write = |bytes: &[u8]| output.write_all(bytes).map_err(cannot_encode);
    let (mut fields, mut length) = (Vec::new(), Vec::new());
    for index in 0..count {
        let old_length = source.varint()? as u64;
        let start = source.position();
        let attributes = source.byte()?;
        let old = Deltas { timestamp_ms: source.varlong()?, offset: source.varint()? };
        let unchanged_bytes = (old_length - (source.position() - start)) as usize;
        let Some(new) = edit(index, old) else {
            source.pass(unchanged_bytes, |_| Ok(()))?;
            continue;
        };
        fields.clear();
        fields.push(attributes);
        push_varlong(&mut fields, new.timestamp_ms);
        push_varlong(&mut fields, new.offset.into());
        length.clear();
        push_varlong(&mut length, (fields.len() + unchanged_bytes) as i64);
        write(&length)?;
        write(&fields)?;
        source.pass(unchanged_bytes, &mut write)?;
    }
    Ok(())
}

pub(super) fn push_varlong(output: &mut Vec<u8>, value: i64) {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        output.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    output.push(zigzag as u8);
}

fn cannot_encode(cause: io::Error) -> LogError {
    LogError::InvalidBatch(format!("it cannot be recompressed: {cause}"))
}

/// Fails as soon as the batch outgrows `max.message.bytes`.
struct BoundedOutput {
    body: Vec<u8>,
    batch_bytes: usize,
    limit: u32,
}

impl Write for BoundedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.batch_bytes += bytes.len();
        if self.batch_bytes > self.limit as usize {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.body.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
