//! A follower stores batches without reading their records, so whatever reads them later must be
//! as wary as a produce.

use std::sync::atomic::AtomicBool;

use crate::support::*;

/// What compaction and both searches by time make of a batch of one record.
fn outcomes(codec: Compression, body: &[u8]) -> [Result<(), LogError>; 3] {
    let batch = Batch::keyed("a=1").in_codec(codec).placed(0, EPOCH).with_body(body);
    let leader = || {
        let node = Node::follower(compacted());
        node.replicate(&batch);
        node.take_over();
        node.roll_with("z=1");
        node
    };
    [
        leader().log.compact(ROOMY, &AtomicBool::new(false)).map(drop),
        leader().log.offset_for_timestamp(BASE_TIME_MS).map(drop),
        leader().log.offset_of_max_timestamp().map(drop),
    ]
}

/// A well-formed record whose value is that many MiB of zeros, in zstd frames.
fn zeros(mebibytes: usize) -> Vec<u8> {
    let (mut fields, mut start) = (Vec::new(), Vec::new());
    [0, 0, 0, 0, (mebibytes << 20) as i64].iter().for_each(|it| put_varint(&mut fields, *it));
    put_varint(&mut start, (fields.len() + (mebibytes << 20) + 1) as i64);
    let frame = |plain: &[u8]| compress(Compression::Zstd, plain);
    let no_headers = frame(&[0]);
    [frame(&[start, fields].concat()), frame(&vec![0; 1 << 20]).repeat(mebibytes), no_headers]
        .concat()
}

#[test]
fn compaction_and_searches_stop_at_the_limit_on_decompressed_bytes() {
    for outcome in outcomes(Compression::Zstd, &zeros(2)) {
        outcome.unwrap();
    }
    for outcome in outcomes(Compression::Zstd, &zeros(1024)) {
        assert!(outcome.unwrap_err().is_damage());
    }
}
