//! A second implementation of the batch format, which shares no code with the log's.

use std::io::{Read, Write};

use klamm_log::Compression;

pub(crate) const CODECS: [Compression; 5] = [
    Compression::None,
    Compression::Gzip,
    Compression::Snappy,
    Compression::Lz4,
    Compression::Zstd,
];
pub(crate) const XERIAL_HEADER: [u8; 16] =
    [0x82, b'S', b'N', b'A', b'P', b'P', b'Y', 0, 0, 0, 0, 1, 0, 0, 0, 1];
pub(crate) const LOG_APPEND_TIME: i16 = 0x08;
pub(crate) const BASE_TIME_MS: i64 = 1_700_000_000_000;

type Nullable = Option<Vec<u8>>;

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) timestamp_ms: i64,
    pub(crate) offset_delta: i64,
    pub(crate) key: Nullable,
    pub(crate) value: Vec<u8>,
    pub(crate) is_tombstone: bool,
    pub(crate) headers: Vec<(Nullable, Nullable)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Batch {
    pub(crate) base_offset: i64,
    pub(crate) leader_epoch: i32,
    pub(crate) codec: Compression,
    /// The attributes, without the codec.
    pub(crate) flags: i16,
    pub(crate) last_offset_delta: i32,
    pub(crate) max_timestamp_ms: i64,
    /// Id, epoch and base sequence.
    pub(crate) producer: (i64, i16, i32),
    pub(crate) count: i32,
    pub(crate) records: Vec<Record>,
}

impl Batch {
    pub(crate) fn stamped(timestamps_ms: &[i64]) -> Self {
        let records = timestamps_ms.iter().zip(0..).map(|(&timestamp_ms, offset_delta)| Record {
            timestamp_ms,
            offset_delta,
            ..Record::default()
        });
        Self {
            base_offset: 0,
            leader_epoch: -1,
            codec: Compression::None,
            flags: 0,
            last_offset_delta: timestamps_ms.len() as i32 - 1,
            max_timestamp_ms: timestamps_ms.iter().copied().max().unwrap_or(-1),
            producer: (-1, -1, -1),
            count: timestamps_ms.len() as i32,
            records: records.collect(),
        }
    }

    /// Records whose values and timestamps count up from `first`.
    pub(crate) fn numbered(first: i64, count: i64) -> Self {
        let timestamps_ms: Vec<_> = (first..first + count).map(|n| BASE_TIME_MS + n).collect();
        let mut batch = Self::stamped(&timestamps_ms);
        for record in &mut batch.records {
            record.value = (first + record.offset_delta).to_string().into_bytes();
        }
        batch
    }

    pub(crate) fn of_value(value: Vec<u8>) -> Self {
        let mut batch = Self::numbered(0, 1);
        batch.records[0].value = value;
        batch
    }

    pub(crate) fn by(self, producer_id: i64, epoch: i16, sequence: i32) -> Self {
        Self { producer: (producer_id, epoch, sequence), ..self }
    }

    pub(crate) fn in_codec(self, codec: Compression) -> Self {
        Self { codec, ..self }
    }

    fn base_timestamp_ms(&self) -> i64 {
        self.records.first().map_or(-1, |record| record.timestamp_ms)
    }

    pub(crate) fn plain_body(&self) -> Vec<u8> {
        let mut body = Vec::new();
        for record in &self.records {
            let mut fields = vec![0];
            put_varint(&mut fields, record.timestamp_ms - self.base_timestamp_ms());
            put_varint(&mut fields, record.offset_delta);
            put_bytes(&mut fields, record.key.as_deref());
            put_bytes(&mut fields, (!record.is_tombstone).then_some(&record.value));
            put_varint(&mut fields, record.headers.len() as i64);
            for (key, value) in &record.headers {
                put_bytes(&mut fields, key.as_deref());
                put_bytes(&mut fields, value.as_deref());
            }
            put_bytes(&mut body, Some(&fields));
        }
        body
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        self.with_body(&compress(self.codec, &self.plain_body()))
    }

    /// This batch's header, with a true length and CRC, before any bytes.
    pub(crate) fn with_body(&self, body: &[u8]) -> Vec<u8> {
        let checked: &[&[u8]] = &[
            &(self.flags | self.codec as i16).to_be_bytes(),
            &self.last_offset_delta.to_be_bytes(),
            &self.base_timestamp_ms().to_be_bytes(),
            &self.max_timestamp_ms.to_be_bytes(),
            &self.producer.0.to_be_bytes(),
            &self.producer.1.to_be_bytes(),
            &self.producer.2.to_be_bytes(),
            &self.count.to_be_bytes(),
            body,
        ];
        let checked = checked.concat();
        let parts: &[&[u8]] = &[
            &self.base_offset.to_be_bytes(),
            &(checked.len() as i32 + 9).to_be_bytes(),
            &self.leader_epoch.to_be_bytes(),
            &[2],
            &crc_fast::crc32_iscsi(&checked).to_be_bytes(),
            &checked,
        ];
        parts.concat()
    }

    /// The whole batches at the start of the bytes. It panics on a malformed one.
    pub(crate) fn decode_all(mut bytes: &[u8]) -> Vec<Self> {
        let mut batches = Vec::new();
        while bytes.len() >= 12
            && let Some(batch) = bytes.split_off(..12 + integer(&bytes[8..12]) as usize)
        {
            batches.push(Self::decode(batch));
        }
        batches
    }

    fn decode(bytes: &[u8]) -> Self {
        let at = |start: usize, length: usize| integer(&bytes[start..start + length]);
        assert_eq!(at(17, 4) as u32, crc_fast::crc32_iscsi(&bytes[21..]), "the CRC is wrong");
        let codec = CODECS[at(21, 2) as usize & 7];
        let body = decompress(codec, &bytes[61..]);
        let (mut body, mut records) = (&body[..], Vec::new());
        while !body.is_empty() {
            let fields = take_bytes(&mut body).unwrap();
            let fields = &mut &fields[1..];
            records.push(Record {
                timestamp_ms: at(27, 8).wrapping_add(take_varint(fields)),
                offset_delta: take_varint(fields),
                key: take_bytes(fields),
                // The value's length is -1.
                is_tombstone: fields[0] == 1,
                value: take_bytes(fields).unwrap_or_default(),
                headers: (0..take_varint(fields))
                    .map(|_| (take_bytes(fields), take_bytes(fields)))
                    .collect(),
            });
            assert!(fields.is_empty(), "a record is longer than its fields");
        }
        Self {
            base_offset: at(0, 8),
            leader_epoch: at(12, 4) as i32,
            codec,
            flags: at(21, 2) as i16 & !7,
            last_offset_delta: at(23, 4) as i32,
            max_timestamp_ms: at(35, 8),
            producer: (at(43, 8), at(51, 2) as i16, at(53, 4) as i32),
            count: at(57, 4) as i32,
            records,
        }
    }
}

pub(crate) fn integer(big_endian: &[u8]) -> i64 {
    big_endian.iter().fold(0, |value, byte| value << 8 | i64::from(*byte))
}

pub(crate) fn put_varint(output: &mut Vec<u8>, value: i64) {
    let zigzag = (value << 1 ^ value >> 63) as u64;
    let groups = (64 - zigzag.leading_zeros()).div_ceil(7).max(1);
    let more = |group| if group + 1 < groups { 0x80 } else { 0 };
    output.extend((0..groups).map(|group| (zigzag >> (7 * group)) as u8 & 0x7f | more(group)));
}

fn take_varint(bytes: &mut &[u8]) -> i64 {
    let last = bytes.iter().position(|byte| *byte < 0x80).unwrap();
    let groups = bytes.split_off(..=last).unwrap().iter().rev();
    let zigzag = groups.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f));
    (zigzag >> 1) as i64 ^ -(zigzag as i64 & 1)
}

fn put_bytes(output: &mut Vec<u8>, bytes: Option<&[u8]>) {
    put_varint(output, bytes.map_or(-1, |bytes| bytes.len() as i64));
    output.extend_from_slice(bytes.unwrap_or_default());
}

fn take_bytes(bytes: &mut &[u8]) -> Option<Vec<u8>> {
    let length = usize::try_from(take_varint(bytes)).ok()?;
    Some(bytes.split_off(..length).unwrap().to_vec())
}

/// Snappy is one raw block, as librdkafka sends it; zstd has no content size, as Java sends it.
pub(crate) fn compress(codec: Compression, bytes: &[u8]) -> Vec<u8> {
    match codec {
        Compression::None => bytes.to_vec(),
        Compression::Gzip => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        Compression::Snappy => snap::raw::Encoder::new().compress_vec(bytes).unwrap(),
        Compression::Lz4 => lz4_frame(lz4_flex::frame::FrameInfo::new(), bytes),
        Compression::Zstd => zstd::encode_all(bytes, 1).unwrap(),
    }
}

pub(crate) fn lz4_frame(frame: lz4_flex::frame::FrameInfo, bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4_flex::frame::FrameEncoder::with_frame_info(frame, Vec::new());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn decompress(codec: Compression, bytes: &[u8]) -> Vec<u8> {
    let read_to_end = |reader: &mut dyn Read| {
        let mut plain = Vec::new();
        reader.read_to_end(&mut plain).unwrap();
        plain
    };
    let unsnap = |block: &[u8]| snap::raw::Decoder::new().decompress_vec(block).unwrap();
    match (codec, bytes.strip_prefix(&XERIAL_HEADER)) {
        (Compression::None, _) => bytes.to_vec(),
        (Compression::Gzip, _) => read_to_end(&mut flate2::read::GzDecoder::new(bytes)),
        (Compression::Lz4, _) => read_to_end(&mut lz4_flex::frame::FrameDecoder::new(bytes)),
        (Compression::Zstd, _) => zstd::decode_all(bytes).unwrap(),
        (Compression::Snappy, None) => unsnap(bytes),
        (Compression::Snappy, Some(mut blocks)) => {
            let mut plain = Vec::new();
            while let Some(length) = blocks.split_off(..4) {
                plain.extend(unsnap(blocks.split_off(..integer(length) as usize).unwrap()));
            }
            plain
        }
    }
}
