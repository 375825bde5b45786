//! Walks the records of a batch without copying their keys and values.

use std::ops::ControlFlow;

use super::Header;
use super::decompress::decompress;
use crate::config::Compression;
use crate::error::{LogError, Result};

/// The bytes of a batch's records, in order.
pub(super) trait Source {
    /// The next bytes. None are returned only at the end.
    fn peek(&mut self) -> Result<&[u8]>;
    fn advance(&mut self, bytes: usize);
    /// How many bytes have been passed.
    fn position(&self) -> u64;

    #[inline]
    fn byte(&mut self) -> Result<u8> {
        let byte = *self.peek()?.first().ok_or_else(ends_early)?;
        self.advance(1);
        Ok(byte)
    }

    /// Hands the next `bytes` to `sink`, piece by piece.
    #[inline]
    fn pass(&mut self, mut bytes: usize, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        while bytes > 0 {
            let available = self.peek()?;
            let taken = available.len().min(bytes);
            if taken == 0 {
                return Err(ends_early());
            }
            sink(&available[..taken])?;
            self.advance(taken);
            bytes -= taken;
        }
        Ok(())
    }

    #[inline(always)]
    fn unsigned_varint(&mut self, max_bytes: u32) -> Result<u64> {
        let mut value = 0;
        for index in 0..max_bytes {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(invalid("a varint in a record is too long"))
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<i32> {
        let zigzag = self.unsigned_varint(5)? as u32;
        Ok((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32))
    }

    #[inline(always)]
    fn varlong(&mut self) -> Result<i64> {
        let zigzag = self.unsigned_varint(10)?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// Hands a key or a value to `sink`, piece by piece, and returns false if it is null.
    #[inline(always)]
    fn field(&mut self, mut sink: impl FnMut(&[u8])) -> Result<bool> {
        let Ok(length) = usize::try_from(self.varint()?) else { return Ok(false) };
        self.pass(length, |piece| {
            sink(piece);
            Ok(())
        })?;
        Ok(true)
    }
}

pub(super) struct Uncompressed<'a> {
    rest: &'a [u8],
    size: usize,
}

impl<'a> Uncompressed<'a> {
    pub(super) fn new(body: &'a [u8]) -> Self {
        Self { rest: body, size: body.len() }
    }
}

impl Source for Uncompressed<'_> {
    #[inline]
    fn peek(&mut self) -> Result<&[u8]> {
        Ok(self.rest)
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    #[inline]
    fn position(&self) -> u64 {
        (self.size - self.rest.len()) as u64
    }
}

pub(super) struct Record {
    pub(super) timestamp_ms: i64,
    pub(super) offset_delta: i32,
    pub(super) has_key: bool,
    pub(super) has_value: bool,
    pub(super) length: i32,
}

/// Takes the pieces of a record's key, value and headers before the record is visited.
pub(super) trait Capture {
    fn key(&mut self, _piece: &[u8]) {}
    fn value(&mut self, _piece: &[u8]) {}
    fn header_key(&mut self, _piece: &[u8]) {}
    fn header_value(&mut self, _piece: &[u8]) {}
    fn end_header(&mut self, _has_value: bool) -> Result<()> {
        Ok(())
    }
}

impl Capture for () {}

/// Visits each record with its index. A walk to the end proves that the body is well formed.
pub(super) fn for_each(
    header: &Header,
    body: &[u8],
    mut visit: impl FnMut(i32, Record) -> ControlFlow<()>,
) -> Result<()> {
    for_each_with(header, body, &mut (), |index, record, ()| visit(index, record))
}

/// Like `for_each`, for a batch that may decompress to no more than `max_bytes`.
pub(super) fn for_each_within(
    header: &Header,
    body: &[u8],
    max_bytes: u64,
    mut visit: impl FnMut(i32, Record) -> ControlFlow<()>,
) -> Result<()> {
    let visit = |index, record, (): &mut ()| visit(index, record);
    match header.compression()? {
        Compression::None => walk(header, &mut Uncompressed::new(body), &mut (), visit),
        codec => decompress(codec, body, |source| {
            source.lower_limit(max_bytes);
            walk(header, source, &mut (), visit)
        }),
    }
}

/// Like `for_each`. It is for `visit` to empty the capture.
pub(super) fn for_each_with<C: Capture>(
    header: &Header,
    body: &[u8],
    capture: &mut C,
    visit: impl FnMut(i32, Record, &mut C) -> ControlFlow<()>,
) -> Result<()> {
    match header.compression()? {
        Compression::None => walk(header, &mut Uncompressed::new(body), capture, visit),
        codec => decompress(codec, body, |source| walk(header, source, capture, visit)),
    }
}

fn walk<C: Capture>(
    header: &Header,
    source: &mut impl Source,
    capture: &mut C,
    mut visit: impl FnMut(i32, Record, &mut C) -> ControlFlow<()>,
) -> Result<()> {
    let base_timestamp_ms = header.base_timestamp_ms();
    let log_append_time_ms = header.has_log_append_time().then(|| header.max_timestamp_ms());
    for index in 0..header.record_count() {
        let mut record = read_record(source, base_timestamp_ms, capture)?;
        record.timestamp_ms = log_append_time_ms.unwrap_or(record.timestamp_ms);
        if visit(index, record, capture).is_break() {
            return Ok(());
        }
    }
    if !source.peek()?.is_empty() {
        return Err(invalid("it holds more than its declared number of records"));
    }
    Ok(())
}

#[inline(always)]
fn read_record(
    source: &mut impl Source,
    base_timestamp_ms: i64,
    capture: &mut impl Capture,
) -> Result<Record> {
    let length = source.varint()?;
    let start = source.position();
    let _attributes = source.byte()?;
    let timestamp_ms = base_timestamp_ms.wrapping_add(source.varlong()?);
    let offset_delta = source.varint()?;
    let has_key = source.field(|piece| capture.key(piece))?;
    let has_value = source.field(|piece| capture.value(piece))?;
    let header_count = source.varint()?;
    if header_count < 0 {
        return Err(invalid("a record has a negative number of headers"));
    }
    for _ in 0..header_count {
        if !source.field(|piece| capture.header_key(piece))? {
            return Err(invalid("a record header has no key"));
        }
        let has_value = source.field(|piece| capture.header_value(piece))?;
        capture.end_header(has_value)?;
    }
    if (source.position() - start) as i64 != i64::from(length) {
        return Err(invalid("a record's length disagrees with its fields"));
    }
    Ok(Record { timestamp_ms, offset_delta, has_key, has_value, length })
}

#[cold]
fn ends_early() -> LogError {
    invalid("it ends before its declared number of records does")
}

#[cold]
fn invalid(reason: &str) -> LogError {
    LogError::InvalidBatch(reason.to_owned())
}
