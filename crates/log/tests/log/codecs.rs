use lz4_flex::frame::{BlockMode, BlockSize, FrameInfo};

use crate::support::*;

/// Large enough for several blocks of every codec, with keys, headers and a delta beyond 32 bits.
fn varied() -> Batch {
    let mut batch = Batch::numbered(0, 300);
    for (index, record) in batch.records.iter_mut().enumerate() {
        record.value = record.value.repeat(index);
        record.key = (index % 3 == 0).then(|| vec![index as u8; 9]);
        record.headers = vec![(Some(b"trace".to_vec()), record.key.clone()); index % 3];
    }
    batch.records[0].timestamp_ms = 5;
    batch
}

fn xerial_blocks(plain: &[u8]) -> Vec<u8> {
    let blocks = plain.chunks(32 << 10).map(|chunk| compress(Compression::Snappy, chunk));
    blocks.flat_map(|block| [&(block.len() as u32).to_be_bytes(), &block[..]].concat()).collect()
}

#[test]
fn a_batch_in_the_topics_codec_is_stored_byte_for_byte() {
    for codec in CODECS {
        for compression in [None, Some(codec)] {
            let node = Node::new(LogConfig { compression, ..LogConfig::default() });
            let sent = Batch { leader_epoch: EPOCH, ..varied().in_codec(codec) };
            node.append(&sent);
            assert!(node.segment_bytes() == sent.encode(), "{codec:?}");
        }
    }
}

#[test]
fn every_codec_is_recompressed_into_every_other() {
    for target in CODECS {
        for source in CODECS {
            let node = Node::new(LogConfig { compression: Some(target), ..LogConfig::default() });
            let sent = Batch { leader_epoch: EPOCH, ..varied().by(7, 1, 0).in_codec(source) };
            node.append(&sent);
            assert!(node.batches() == [sent.in_codec(target)], "{source:?} to {target:?}");
        }
    }
}

#[test]
fn recompression_writes_the_framing_that_java_reads() {
    let body_in = |codec| {
        let node = Node::new(LogConfig { compression: Some(codec), ..LogConfig::default() });
        node.append(&varied());
        node.segment_bytes().split_off(61)
    };
    assert_eq!(body_in(Compression::Snappy)[..16], XERIAL_HEADER);
    // Version 1 with independent blocks, of 64 KiB.
    assert_eq!(body_in(Compression::Lz4)[4..6], [0x60, 0x40]);
}

#[test]
fn compression_levels_are_obeyed() {
    let size_with = |codec, gzip_level, zstd_level| {
        let compression = Some(codec);
        let node = Node::new(LogConfig { compression, gzip_level, zstd_level, ..<_>::default() });
        node.append(&varied());
        node.segment_bytes().len()
    };
    assert!(size_with(Compression::Gzip, 9, 3) < size_with(Compression::Gzip, 1, 3));
    assert!(size_with(Compression::Zstd, -1, 9) < size_with(Compression::Zstd, -1, -50));
}

#[test]
fn a_batch_that_outgrows_the_limit_when_recompressed_is_too_large() {
    let compression = Some(Compression::None);
    let node = Node::new(LogConfig { compression, ..LogConfig::default() });
    let batch = Batch::of_value(vec![0; 2 << 20]).in_codec(Compression::Zstd);
    assert_eq!(node.refusal(&batch.encode()).code(), code::MESSAGE_TOO_LARGE);
}

#[test]
fn snappy_is_accepted_in_xerial_framing() {
    let (node, batch) = (Node::new(LogConfig::default()), varied().in_codec(Compression::Snappy));
    let body = [&XERIAL_HEADER[..], &xerial_blocks(&batch.plain_body())].concat();
    node.log.append(&batch.with_body(&body), PRODUCE).unwrap();
    assert!(node.batches()[0].records == batch.records);
}

#[test]
fn lz4_checksums_are_accepted_but_linked_blocks_are_not() {
    let (node, batch) = (Node::new(LogConfig::default()), varied().in_codec(Compression::Lz4));
    let plain = batch.plain_body();
    let framed = |frame: FrameInfo| {
        batch.with_body(&lz4_frame(frame.block_size(BlockSize::Max64KB), &plain))
    };
    let error = node.refusal(&framed(FrameInfo::new().block_mode(BlockMode::Linked)));
    assert!(error.to_string().contains("linked blocks"), "{error}");
    let checked = FrameInfo::new().block_checksums(true).content_checksum(true);
    node.log.append(&framed(checked.content_size(Some(plain.len() as u64))), PRODUCE).unwrap();
    assert!(node.batches()[0].records == batch.records);
}

#[test]
fn zstd_needs_a_recent_produce_version() {
    let node = Node::new(LogConfig::default());
    let batch = Batch::numbered(0, 1).in_codec(Compression::Zstd).encode();
    let error = node.log.append(&batch, AppendOptions { zstd_allowed: false, ..PRODUCE });
    assert_eq!(error.unwrap_err().code(), code::UNSUPPORTED_COMPRESSION_TYPE);
}

#[test]
fn a_stream_that_lacks_its_end_is_refused_and_spoils_no_later_batch() {
    let node = Node::new(LogConfig::default());
    for codec in &CODECS[1..] {
        let batch = Batch::numbered(node.log.offsets().log_end, 50).in_codec(*codec);
        let body = compress(*codec, &batch.plain_body());
        for missing in [1, 4] {
            let error = node.refusal(&batch.with_body(&body[..body.len() - missing]));
            assert_eq!(error.code(), code::UNKNOWN_SERVER_ERROR, "{codec:?}: {error}");
        }
        node.append(&batch);
    }
    assert_numbered(&node.batches(), 200);
}

#[test]
fn a_gigabyte_of_zeros_is_refused_in_every_codec() {
    let node = Node::new(LogConfig { max_message_bytes: 100 << 20, ..LogConfig::default() });
    let mut record_start = Vec::new();
    for field in [(1 << 30) + 10, 0, 0, 0, -1, 1 << 30] {
        put_varint(&mut record_start, field);
    }
    let zeros = vec![0; 1 << 20];
    let lz4_blocks = |plain: &[u8]| {
        let frame = lz4_frame(FrameInfo::new().block_size(BlockSize::Max1MB), plain);
        (frame[..7].to_vec(), frame[7..frame.len() - 4].to_vec())
    };
    // Each format lets compressed pieces follow one another.
    for codec in &CODECS[1..] {
        let pieces = |plain: &[u8]| match codec {
            Compression::Snappy => (XERIAL_HEADER.to_vec(), xerial_blocks(plain)),
            Compression::Lz4 => lz4_blocks(plain),
            _ => (Vec::new(), compress(*codec, plain)),
        };
        let (header, start) = pieces(&record_start);
        let body = [header, start, pieces(&zeros).1.repeat(1024)].concat();
        let error = node.refusal(&Batch::numbered(0, 1).in_codec(*codec).with_body(&body));
        assert_eq!(error.code(), code::INVALID_RECORD, "{codec:?}: {error}");
        assert!(error.to_string().contains("decompresses to over"), "{codec:?}: {error}");
    }
}

#[test]
fn a_false_declared_size_is_refused_in_every_codec() {
    let (node, batch) = (Node::new(LogConfig::default()), Batch::numbered(0, 2));
    let plain = batch.plain_body();
    let two_gigabytes = (1_u64 << 31).to_le_bytes();

    let mut gzip = compress(Compression::Gzip, &plain);
    gzip.splice(gzip.len() - 4.., two_gigabytes[..4].to_vec());
    let snappy = [&[0x80, 0x80, 0x80, 0x40], &compress(Compression::Snappy, &plain)[1..]].concat();
    let mut lz4 = lz4_frame(FrameInfo::new().content_size(Some(plain.len() as u64)), &plain);
    lz4[6..14].copy_from_slice(&two_gigabytes);
    lz4[14] = (twox_hash::XxHash32::oneshot(0, &lz4[4..14]) >> 8) as u8;
    // A single segment with an 8-byte size, then one last, stored block.
    let block_header = (plain.len() as u32 * 8 + 1).to_le_bytes();
    let zstd = [b"\x28\xb5\x2f\xfd\xe0", &two_gigabytes[..], &block_header[..3], &plain].concat();

    for (codec, body) in CODECS[1..].iter().zip([gzip, snappy, lz4, zstd]) {
        let error = node.refusal(&batch.clone().in_codec(*codec).with_body(&body));
        assert!(matches!(error, LogError::Undecodable(_)), "{codec:?}: {error}");
    }
}
