use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;

fn changed(change: impl FnOnce(&mut Batch)) -> Vec<u8> {
    let mut batch = Batch::numbered(0, 2);
    change(&mut batch);
    batch.encode()
}

fn patched(at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut batch = changed(|_| ());
    batch[at..at + bytes.len()].copy_from_slice(bytes);
    batch
}

#[test]
fn a_bad_batch_gets_kafkas_code_and_stores_nothing() {
    use code::*;
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let good = changed(|_| ());
    let declaring = |count| changed(|b| (b.count, b.last_offset_delta) = (count, count - 1));
    let with_record = |record: &[u8]| Batch::numbered(0, 1).with_body(record);
    let cases = [
        ("no bytes", Vec::new(), INVALID_RECORD),
        ("cut short", good[..good.len() - 1].to_vec(), INVALID_RECORD),
        ("two batches", good.repeat(2), INVALID_RECORD),
        ("wrong CRC", patched(good.len() - 2, b"x"), CORRUPT_MESSAGE),
        ("negative length", patched(8, &[0xff; 4]), CORRUPT_MESSAGE),
        ("length inside the header", patched(8, &[0, 0, 0, 20]), CORRUPT_MESSAGE),
        ("old format", patched(16, &[1]), INVALID_RECORD),
        ("unknown format", patched(16, &[3]), CORRUPT_MESSAGE),
        ("base offset", changed(|b| b.base_offset = 5), INVALID_RECORD),
        ("count against range", changed(|b| b.last_offset_delta = 2), INVALID_RECORD),
        ("no records", Batch::stamped(&[]).encode(), INVALID_RECORD),
        ("too few records", declaring(3), INVALID_RECORD),
        ("far too few records", declaring(i32::MAX), INVALID_RECORD),
        ("too many records", declaring(1), INVALID_RECORD),
        ("control", changed(|b| b.flags = 0x20), INVALID_RECORD),
        (
            "transactional",
            changed(|b| (b.flags, b.producer) = (0x10, (1, 0, 0))),
            INVALID_TXN_STATE,
        ),
        ("negative sequence", changed(|b| b.producer = (1, 0, -1)), INVALID_RECORD),
        ("unknown codec", changed(|b| b.flags = 5), UNKNOWN_SERVER_ERROR),
        ("null header key", changed(|b| b.records[1].headers.push((None, None))), INVALID_RECORD),
        ("negative header count", with_record(&[12, 0, 0, 0, 1, 1, 1]), INVALID_RECORD),
        ("false record length", with_record(&[10, 0, 0, 0, 1, 1, 0]), INVALID_RECORD),
        ("endless varint", with_record(&[0x80; 20]), INVALID_RECORD),
    ];
    for (name, bytes, code) in cases {
        assert_eq!(node.refusal(&bytes).code(), code, "{name}");
        assert_eq!(
            node.log.try_append(&bytes, PRODUCE).map_or(code, |r| r.unwrap_err().code()),
            code
        );
    }
    assert_numbered(&node.batches(), 2);
}

#[test]
fn bytes_after_the_batch_that_are_no_batch_are_dropped() {
    let node = Node::new(LogConfig::default());
    let good = changed(|_| ());
    node.log.append(&[&good, &good[..30]].concat(), PRODUCE).unwrap();
    assert_eq!(node.segment_bytes().len(), good.len());
}

#[test]
fn size_limits_are_exact() {
    let batch = changed(|_| ());
    let size = batch.len() as u32;
    let node = Node::new(LogConfig { max_message_bytes: size - 1, ..LogConfig::default() });
    assert_eq!(node.refusal(&batch).code(), code::MESSAGE_TOO_LARGE);
    let fitting = LogConfig { max_message_bytes: size, segment_bytes: size.into(), ..node.config };
    node.log.set_config(LogConfig { segment_bytes: u64::from(size) - 1, ..fitting });
    assert_eq!(node.refusal(&batch).code(), code::RECORD_LIST_TOO_LARGE);
    node.log.set_config(fitting);
    assert_eq!(node.log.append(&batch, PRODUCE).unwrap().last_offset, 1);
}

#[test]
fn a_compacted_topic_names_the_records_without_a_key() {
    let node = Node::new(LogConfig { compact: true, ..LogConfig::default() });
    for codec in CODECS {
        let mut batch = Batch::numbered(0, 3).in_codec(codec);
        batch.records[1].key = Some(Vec::new());
        let error = node.refusal(&batch.encode());
        assert_eq!(error.code(), code::INVALID_RECORD);
        assert_eq!(error.record_errors().iter().map(|e| e.0).collect::<Vec<_>>(), [0, 2]);
    }
}

#[test]
fn the_list_of_rejected_records_is_bounded() {
    let node = Node::new(LogConfig { compact: true, ..LogConfig::default() });
    let error = node.refusal(&Batch::numbered(0, 5000).encode());
    assert_eq!(error.record_errors().len(), 100);
    assert!(error.to_string().starts_with("5000 of the batch's records"), "{error}");
}

#[test]
fn the_producers_leader_epoch_is_overwritten_and_only_an_id_makes_a_batch_idempotent() {
    let node = Node::new(LogConfig::default());
    let as_kafkajs_sends_it = Batch { leader_epoch: 0, ..Batch::numbered(0, 1).by(-1, 0, 0) };
    node.append(&as_kafkajs_sends_it);
    node.append(&as_kafkajs_sends_it);
    let stored: Vec<_> = node.batches().iter().map(|b| (b.base_offset, b.leader_epoch)).collect();
    assert_eq!(stored, [(0, EPOCH), (1, EPOCH)]);
}

#[test]
fn records_with_wrong_offset_deltas_are_renumbered() {
    let node = Node::new(LogConfig::default());
    for codec in CODECS {
        let mut batch = Batch::numbered(node.log.offsets().log_end, 200).in_codec(codec);
        batch.records.iter_mut().for_each(|record| record.offset_delta = 0);
        assert!(node.log.try_append(&batch.encode(), PRODUCE).is_none());
        node.append(&batch);
    }
    assert_numbered(&node.batches(), 1000);
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// The CRC is made true again, so that the changes reach the codecs and the record walk.
    #[test]
    fn a_mangled_body_is_refused_or_can_be_read_back(
        codec in prop::sample::select(&CODECS[..]),
        target in prop::option::of(prop::sample::select(&CODECS[..])),
        before_compression: bool,
        changes in vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut batch = Batch::numbered(0, 4).in_codec(codec);
        batch.records[2].headers.push((Some(b"key".to_vec()), None));
        let mangle = |mut bytes: Vec<u8>| {
            changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            bytes
        };
        let body = match before_compression {
            true => compress(codec, &mangle(batch.plain_body())),
            false => mangle(compress(codec, &batch.plain_body())),
        };
        let node = Node::new(LogConfig { compression: target, ..LogConfig::default() });
        let is_stored = node.log.append(&batch.with_body(&body), PRODUCE).is_ok();
        let records = node.batches().into_iter().flat_map(|batch| batch.records);
        let deltas: Vec<_> = records.map(|record| record.offset_delta).collect();
        prop_assert_eq!(deltas, if is_stored { vec![0, 1, 2, 3] } else { vec![] });
    }

    #[test]
    fn a_mangled_header_changes_only_what_the_log_overwrites(at in 0..61_usize, byte: u8) {
        let node = Node::new(LogConfig::default());
        let is_stored = node.log.append(&patched(at, &[byte]), PRODUCE).is_ok();
        assert_numbered(&node.batches(), if is_stored { 2 } else { 0 });
    }
}
