use crate::support::*;

fn key_value(key: Option<&str>, value: Option<&str>) -> KeyValue {
    KeyValue { key: key.map(Into::into), value: value.map(Into::into) }
}

fn plain(records: &[KeyValue]) -> Vec<Stored> {
    records.iter().cloned().map(|record| Stored::Record { record, producer_id: None }).collect()
}

#[test]
fn the_brokers_own_records_form_one_ordinary_batch() {
    let node = Node::new(LogConfig::default());
    let records =
        [key_value(Some("a"), Some("1")), key_value(None, Some("")), key_value(Some(""), None)];
    node.clock.advance(DAY_MS as u64);
    let before_ms = node.clock.wall_ms();
    assert_eq!(node.log.append_records(&records, EPOCH).unwrap().last_offset, 2);

    let [batch] = &node.batches()[..] else { panic!("there is not one batch") };
    assert_eq!((batch.count, batch.producer, batch.leader_epoch), (3, (-1, -1, -1), EPOCH));
    assert!((before_ms..=node.clock.wall_ms()).contains(&batch.records[2].timestamp_ms));
    assert_eq!((&batch.records[0].key, &batch.records[0].value), (&records[0].key, &b"1".into()));
    assert_eq!(node.log.read_records(0, 1).unwrap(), (plain(&records), 3));
    assert_eq!(node.log.read_records(2, 1).unwrap(), (plain(&records[2..]), 3));
    assert_eq!(node.log.read_records(3, 1).unwrap(), (Vec::new(), 3));
    assert_eq!(node.log.size_bytes(), node.segment_bytes().len() as u64);
}

#[test]
fn the_brokers_own_records_are_refused_as_a_producers_are() {
    let node = Node::new(LogConfig { max_message_bytes: 100, ..LogConfig::default() });
    let code_of =
        |records: &[_], epoch| node.log.append_records(records, epoch).unwrap_err().code();
    assert_eq!(code_of(&[key_value(None, Some(&"x".repeat(50)))], EPOCH), code::MESSAGE_TOO_LARGE);
    assert_eq!(code_of(&[KeyValue::default()], EPOCH - 1), code::FENCED_LEADER_EPOCH);
    assert_eq!(code_of(&[], EPOCH), code::INVALID_RECORD);
    assert_eq!(node.log.read_records(1, 1).unwrap_err().code(), code::OFFSET_OUT_OF_RANGE);
}

#[test]
fn records_are_decoded_in_every_codec_and_across_segments() {
    let node = Node::new(small_segments());
    for (codec, index) in CODECS.into_iter().cycle().zip(0..20) {
        node.append(&Batch::numbered(2 * index, 2).in_codec(codec));
    }
    let wanted: Vec<_> = (0..40).map(|n| key_value(None, Some(&n.to_string()))).collect();
    for max_bytes in [0, 200, u32::MAX] {
        let (mut found, mut offset) = (Vec::new(), 0);
        while offset < 40 {
            let (records, next_offset) = node.log.read_records(offset, max_bytes).unwrap();
            assert!(next_offset > offset && (max_bytes > 0 || records.len() == 2));
            found.extend(records);
            offset = next_offset;
        }
        assert_eq!(found, plain(&wanted));
    }
}
