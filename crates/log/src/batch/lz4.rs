//! Reads one LZ4 frame. lz4_flex's frame reader will not do: it accepts linked blocks and a
//! missing end mark, and a Java consumer could not get past a stored batch with either.

use std::hash::Hasher;
use std::io;

use twox_hash::XxHash32;

use super::decompress::{Decoder, room};

const MAGIC: u32 = 0x184D_2204;

const VERSION_1: u8 = 0x40;
const INDEPENDENT_BLOCKS: u8 = 0x20;
const BLOCK_CHECKSUMS: u8 = 0x10;
const CONTENT_SIZE: u8 = 0x08;
const CONTENT_CHECKSUM: u8 = 0x04;
const OPTIONS: u8 = INDEPENDENT_BLOCKS | BLOCK_CHECKSUMS | CONTENT_SIZE | CONTENT_CHECKSUM;

const STORED_BLOCK: u32 = 1 << 31;

pub(super) struct Frame<'a> {
    rest: &'a [u8],
    max_block_bytes: usize,
    has_block_checksums: bool,
    content_checksum: Option<XxHash32>,
    declared_bytes: Option<u64>,
    decoded_bytes: u64,
    has_ended: bool,
}

impl<'a> Frame<'a> {
    pub(super) fn new(body: &'a [u8]) -> io::Result<Self> {
        let mut rest = body;
        check(u32::from_le_bytes(take(&mut rest)?) == MAGIC, "has a wrong magic number")?;
        let [flags, block_size] = take(&mut rest)?;
        check(flags & !OPTIONS == VERSION_1, "has an unknown version or needs a dictionary")?;
        check(flags & INDEPENDENT_BLOCKS != 0, "has linked blocks, which Java cannot read")?;
        check(matches!(block_size, 0x40 | 0x50 | 0x60 | 0x70), "has an unknown block size")?;
        let declared_bytes = (flags & CONTENT_SIZE != 0).then(|| take(&mut rest)).transpose()?;
        let descriptor = &body[size_of_val(&MAGIC)..body.len() - rest.len()];
        let checksum = (XxHash32::oneshot(0, descriptor) >> 8) as u8;
        check(take(&mut rest)? == [checksum], "has a wrong header checksum")?;
        Ok(Self {
            rest,
            max_block_bytes: 1 << (8 + 2 * (block_size >> 4)),
            has_block_checksums: flags & BLOCK_CHECKSUMS != 0,
            content_checksum: (flags & CONTENT_CHECKSUM != 0).then(|| XxHash32::with_seed(0)),
            declared_bytes: declared_bytes.map(u64::from_le_bytes),
            decoded_bytes: 0,
            has_ended: false,
        })
    }

    fn decode_block(&mut self, word: u32, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let size = (word & !STORED_BLOCK) as usize;
        check(size <= self.max_block_bytes, "has a block above its block size")?;
        let block = self.rest.split_off(..size).ok_or_else(|| malformed("is cut short"))?;
        if self.has_block_checksums {
            let stored = u32::from_le_bytes(take(&mut self.rest)?);
            check(stored == XxHash32::oneshot(0, block), "has a wrong block checksum")?;
        }
        let output = room(buffer, self.max_block_bytes);
        let length = if word & STORED_BLOCK != 0 {
            output[..size].copy_from_slice(block);
            size
        } else {
            lz4_flex::block::decompress_into(block, output).map_err(io::Error::other)?
        };
        self.decoded_bytes += length as u64;
        if let Some(checksum) = &mut self.content_checksum {
            checksum.write(&output[..length]);
        }
        Ok(length)
    }

    fn end(&mut self) -> io::Result<()> {
        self.has_ended = true;
        if let Some(checksum) = &self.content_checksum {
            let stored = u32::from_le_bytes(take(&mut self.rest)?);
            check(stored == checksum.finish_32(), "has a wrong content checksum")?;
        }
        let size_is_true = self.declared_bytes.is_none_or(|bytes| bytes == self.decoded_bytes);
        check(size_is_true, "declares a false content size")?;
        check(self.rest.is_empty(), "is followed by other bytes")
    }
}

impl Decoder for Frame<'_> {
    fn next_piece(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        while !self.has_ended {
            match u32::from_le_bytes(take(&mut self.rest)?) {
                0 => self.end()?,
                word => match self.decode_block(word, buffer)? {
                    0 => {}
                    length => return Ok(length),
                },
            }
        }
        Ok(0)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> io::Result<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk().ok_or_else(|| malformed("is cut short"))?;
    *bytes = rest;
    Ok(*taken)
}

fn check(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(malformed(otherwise)) }
}

fn malformed(reason: &str) -> io::Error {
    io::Error::other(format!("the lz4 frame {reason}"))
}
