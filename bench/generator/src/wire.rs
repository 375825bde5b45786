//! Kafka's encoding, for flexible versions only.

use anyhow::{Context, Result, bail, ensure};

#[derive(Clone, Copy)]
pub(crate) struct Api {
    key: i16,
    version: i16,
}

// The versions that Kafka 4.4's own client sends.
pub(crate) const PRODUCE: Api = Api { key: 0, version: 13 };
pub(crate) const FETCH: Api = Api { key: 1, version: 18 };
pub(crate) const LIST_OFFSETS: Api = Api { key: 2, version: 11 };
pub(crate) const METADATA: Api = Api { key: 3, version: 13 };
pub(crate) const FIND_COORDINATOR: Api = Api { key: 10, version: 6 };
pub(crate) const INIT_PRODUCER_ID: Api = Api { key: 22, version: 5 };
pub(crate) const END_TXN: Api = Api { key: 26, version: 5 };

/// The Java client's `request.timeout.ms`.
pub(crate) const REQUEST_TIMEOUT_MS: i32 = 30_000;
const CLIENT_ID: &str = "klamm-load";

pub(crate) type TopicId = [u8; 16];

/// An error code in an answer.
#[derive(Debug, thiserror::Error)]
#[error("the broker answered {api} with error code {code}")]
pub(crate) struct Refusal {
    api: &'static str,
    code: i16,
}

pub(crate) fn is_refusal(error: &anyhow::Error, codes: &[i16]) -> bool {
    error.downcast_ref().is_some_and(|refusal: &Refusal| codes.contains(&refusal.code))
}

/// A whole request, size included, that can be sent any number of times.
#[derive(Clone)]
pub(crate) struct Frame(Vec<u8>);

impl Frame {
    pub(crate) fn new(api: Api, write_body: impl FnOnce(&mut Writer)) -> Self {
        let mut writer = Writer::default();
        writer.int32(0).int16(api.key).int16(api.version).int32(0);
        writer.int16(CLIENT_ID.len() as i16).raw(CLIENT_ID.as_bytes()).no_tags();
        write_body(&mut writer);
        let mut bytes = writer.bytes;
        let size = bytes.len() as i32 - 4;
        bytes[..4].copy_from_slice(&size.to_be_bytes());
        Self(bytes)
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }

    pub(crate) fn stamp(&mut self, correlation_id: i32) -> &[u8] {
        self.0[8..12].copy_from_slice(&correlation_id.to_be_bytes());
        &self.0
    }
}

#[derive(Default)]
pub(crate) struct Writer {
    pub(crate) bytes: Vec<u8>,
}

impl Writer {
    pub(crate) fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    pub(crate) fn int8(&mut self, value: i8) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub(crate) fn int16(&mut self, value: i16) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub(crate) fn int32(&mut self, value: i32) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    pub(crate) fn int64(&mut self, value: i64) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    fn unsigned_varint(&mut self, mut value: u64) -> &mut Self {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8])
    }

    pub(crate) fn varint(&mut self, value: i64) -> &mut Self {
        self.unsigned_varint(((value << 1) ^ (value >> 63)) as u64)
    }

    /// The length of an array, a string or a records field.
    pub(crate) fn length(&mut self, length: usize) -> &mut Self {
        self.unsigned_varint(length as u64 + 1)
    }

    pub(crate) fn sized(&mut self, bytes: &[u8]) -> &mut Self {
        self.length(bytes.len()).raw(bytes)
    }

    pub(crate) fn null(&mut self) -> &mut Self {
        self.unsigned_varint(0)
    }

    pub(crate) fn no_tags(&mut self) -> &mut Self {
        self.unsigned_varint(0)
    }
}

pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Reads the header of an answer, given without its size.
    pub(crate) fn answer(bytes: &'a [u8], correlation_id: i32) -> Result<Self> {
        let mut reader = Self(bytes);
        let answered = reader.int32()?;
        ensure!(answered == correlation_id, "request {answered} answered before {correlation_id}");
        reader.skip_tags()?;
        Ok(reader)
    }

    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).context("an answer ends too early")
    }

    pub(crate) fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into()?)
    }

    pub(crate) fn int32(&mut self) -> Result<i32> {
        self.fixed().map(i32::from_be_bytes)
    }

    pub(crate) fn int64(&mut self) -> Result<i64> {
        self.fixed().map(i64::from_be_bytes)
    }

    fn unsigned_varint(&mut self) -> Result<usize> {
        let mut value = 0;
        for shift in (0..35).step_by(7) {
            let [byte] = self.fixed()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        bail!("an answer has a varint of over five bytes")
    }

    /// The length of an array, a string or a records field. Null counts as empty.
    pub(crate) fn length(&mut self) -> Result<usize> {
        Ok(self.unsigned_varint()?.saturating_sub(1))
    }

    pub(crate) fn expect_length(&mut self, expected: usize, of: &str) -> Result<()> {
        let length = self.length()?;
        ensure!(length == expected, "an answer has {length} {of} instead of {expected}");
        Ok(())
    }

    pub(crate) fn sized(&mut self) -> Result<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    /// Reads an error code, and fails with a [`Refusal`] unless it is NONE.
    pub(crate) fn no_error(&mut self, api: &'static str) -> Result<()> {
        let code = i16::from_be_bytes(self.fixed()?);
        ensure!(code == 0, Refusal { api, code });
        Ok(())
    }

    pub(crate) fn skip_tags(&mut self) -> Result<()> {
        for _ in 0..self.unsigned_varint()? {
            self.unsigned_varint()?;
            let size = self.unsigned_varint()?;
            self.take(size)?;
        }
        Ok(())
    }
}
