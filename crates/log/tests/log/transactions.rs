//! Who may write in a transaction, and what a marker changes.

use crate::support::*;

fn data(producer_id: i64, epoch: i16, sequence: i32) -> Batch {
    Batch::numbered(0, 1).by(producer_id, epoch, sequence).transactional()
}

fn offset_of(result: Result<AppendInfo, LogError>) -> Result<i64, i16> {
    result.map(|info| info.base_offset).map_err(|error| error.code())
}

fn send(node: &Node, batch: &Batch, options: AppendOptions) -> Result<i64, i16> {
    offset_of(node.log.append(&batch.encode(), options))
}

fn bumping(producer_id: i64, epoch: i16) -> EndTransaction {
    EndTransaction { bumps_epoch: true, ..marker(producer_id, epoch, true) }
}

#[test]
fn a_marker_is_kafkas_control_batch_whatever_the_topics_settings() {
    let compression = Some(Compression::Gzip);
    let node = Node::new(LogConfig { compression, max_message_bytes: 20, ..LogConfig::default() });
    let end = EndTransaction { coordinator_epoch: 258, ..marker(7, 3, true) };
    node.log.try_append_marker(end, EPOCH).ok_or(()).expect_err("it has to make the folder");
    node.log.append_marker(end, EPOCH).unwrap();
    node.log.try_append_marker(EndTransaction { is_commit: false, ..end }, EPOCH).unwrap().unwrap();
    let batches = node.batches();
    assert_eq!((batches.len(), node.log.size_bytes()), (2, 2 * 78));
    for (batch, kind) in batches.iter().zip([1, 0]) {
        assert_eq!((batch.flags, batch.codec), (TRANSACTIONAL | CONTROL, Compression::None));
        assert_eq!(batch.producer, (7, 3, -1));
        assert_eq!(batch.records[0].key, Some(vec![0, 0, 0, kind]));
        assert_eq!(batch.records[0].value, [0, 0, 0, 0, 1, 2]);
    }
    let refused = node.log.append_marker(marker(-1, 0, true), EPOCH);
    assert_eq!(offset_of(refused), Err(code::INVALID_RECORD));
}

#[test]
fn only_the_first_batch_of_a_transaction_needs_a_verification() {
    let node = Node::new(LogConfig::default());
    let is_open = |batch: Batch| node.log.transaction_of(&batch.encode()).unwrap().is_open;
    assert_eq!(send(&node, &data(1, 0, 0), PRODUCE), Err(code::INVALID_TXN_STATE));
    assert_eq!(send(&node, &data(-1, 0, 0), verified(0, false)), Err(code::INVALID_TXN_STATE));
    assert_eq!(send(&node, &data(1, 0, 0), verified(0, false)), Ok(0));
    assert_eq!([data(1, 0, 1), data(1, 1, 0), data(2, 0, 0)].map(is_open), [true, false, false]);
    assert_eq!(send(&node, &data(1, 0, 1), PRODUCE), Ok(1));
    assert_eq!(send(&node, &data(1, 1, 0), PRODUCE), Err(code::INVALID_TXN_STATE));
    let plain = Batch::numbered(0, 1).by(1, 0, 2);
    assert_eq!(send(&node, &plain, PRODUCE), Err(code::INVALID_TXN_STATE));
    assert_eq!(node.log.transaction_of(&[0; 60]), None);
}

#[test]
fn a_write_that_its_abort_has_overtaken_is_refused_and_a_retry_still_answered() {
    let node = Node::new(LogConfig::default());
    node.transact(&data(1, 0, 0));
    node.end(1, 0, false);
    assert_eq!(send(&node, &data(1, 0, 1), PRODUCE), Err(code::INVALID_TXN_STATE));
    assert_eq!(send(&node, &data(1, 0, 1), verified(1, false)), Err(code::INVALID_TXN_STATE));
    assert_eq!(send(&node, &data(1, 0, 0), PRODUCE), Ok(0));
    node.commit();
    assert_eq!(node.log.offsets().last_stable, 2);
    assert_eq!(send(&node, &data(1, 0, 1), verified(2, false)), Ok(2));
}

#[test]
fn in_the_second_generation_the_epoch_fences_and_each_transaction_starts_at_zero() {
    let node = Node::new(LogConfig::default());
    let end = |end| offset_of(node.log.append_marker(end, EPOCH));
    assert_eq!(send(&node, &data(1, 0, 0), verified(0, true)), Ok(0));
    assert_eq!(end(bumping(1, 0)), Err(code::INVALID_PRODUCER_EPOCH));
    assert_eq!([end(bumping(1, 1)), end(bumping(1, 1))], [Ok(1), Ok(2)]);
    assert_eq!(send(&node, &data(1, 0, 1), verified(3, true)), Err(code::INVALID_PRODUCER_EPOCH));
    assert_eq!(send(&node, &data(1, 1, 1), verified(3, true)), Err(code::OUT_OF_ORDER_SEQUENCE));
    // The last transaction's markers came while this one was being verified.
    assert_eq!(send(&node, &data(1, 1, 0), verified(1, true)), Ok(3));
    assert_eq!(end(bumping(1, 1)), Err(code::INVALID_PRODUCER_EPOCH));
    assert_eq!(node.open_from(1), Some(3));

    node.transact(&data(2, i16::MAX, 0));
    assert_eq!(end(bumping(2, i16::MAX)), Ok(5));
}

#[test]
fn a_forgotten_producer_resumes_anywhere_only_in_the_first_generation() {
    let node = Node::follower(LogConfig::default());
    node.log.restart_at(EPOCH, 50).unwrap();
    node.take_over();
    node.end(1, 4, true);
    for id in [1, 2] {
        let batch = data(id, 4, 9);
        assert_eq!(send(&node, &batch, verified(51, true)), Err(code::OUT_OF_ORDER_SEQUENCE));
        assert_eq!(send(&node, &batch, verified(51, false)), Ok(50 + id));
    }
}

#[test]
fn a_marker_of_an_older_producer_or_coordinator_is_refused_after_any_restart() {
    let mut node = Node::new(LogConfig::default());
    let from =
        |coordinator_epoch, epoch| EndTransaction { coordinator_epoch, ..marker(1, epoch, true) };
    node.log.append_marker(from(5, 2), EPOCH).unwrap();
    node.transact(&data(1, 2, 0));
    for restart in [Node::kill_and_restart, Node::restart, Node::restart_without_checkpoint] {
        restart(&mut node);
        let end = |end| offset_of(node.log.append_marker(end, EPOCH));
        assert_eq!(end(from(4, 2)), Err(code::TRANSACTION_COORDINATOR_FENCED));
        assert_eq!(end(from(5, 1)), Err(code::INVALID_PRODUCER_EPOCH));
        let [producer] = node.log.producers()[..] else { panic!("there is not one producer") };
        assert_eq!((producer.coordinator_epoch, producer.transaction_offset), (5, Some(1)));
    }
}

#[test]
fn a_producer_with_an_open_transaction_never_expires() {
    let node = Node::new(LogConfig::default());
    let before_ms = node.clock.wall_ms();
    node.transact(&data(1, 3, 0));
    let after_ms = node.clock.wall_ms();
    node.end(2, 0, false);
    node.clock.advance(2 * DAY_MS as u64);
    node.transact(&data(3, 0, 0));
    node.log.maintain().unwrap();
    assert!(node.log.producers().iter().map(|it| it.producer_id).eq([1, 3]));
    assert!((before_ms..=after_ms).contains(&node.log.oldest_transaction_ms().unwrap()));
    assert_eq!(send(&node, &data(1, 3, 5), PRODUCE), Err(code::OUT_OF_ORDER_SEQUENCE));
    assert_eq!(send(&node, &data(2, 0, 0), verified(1, false)), Err(code::INVALID_TXN_STATE));
    node.end(1, 3, true);
    node.end(3, 0, true);
    assert_eq!(node.log.oldest_transaction_ms(), None);
}

#[test]
fn a_flood_pushes_out_no_open_transaction_and_opens_no_more_than_the_limit() {
    let node = Node::new(LogConfig::default());
    (0..50_000).for_each(|id| _ = node.transact(&data(id, 0, 0)));
    let one_more = data(200_000, 0, 0);
    assert_eq!(send(&node, &one_more, verified(0, false)), Err(code::NOT_ENOUGH_REPLICAS));
    (50_000..=100_000).for_each(|id| _ = node.append(&Batch::numbered(0, 1).by(id, 0, 0)));
    let producers = node.log.producers();
    assert!(producers.len() < 100_000);
    assert_eq!(producers.iter().filter(|it| it.transaction_offset.is_some()).count(), 50_000);
    node.end(0, 0, true);
    assert!(send(&node, &one_more, verified(0, false)).is_ok());
}

#[test]
fn batches_of_a_shared_write_are_checked_as_if_they_came_alone() {
    let node = Node::new(LogConfig::default());
    let plain = Batch::numbered(0, 1).by(1, 0, 2);
    let batches = [data(1, 0, 0), data(1, 0, 1), plain, data(1, 0, 2), data(2, 0, 0)];
    let batches = batches.map(|batch| batch.encode());
    let mut produced = batches.each_ref().map(|records| Produced { records, options: PRODUCE });
    produced[0].options = verified(0, false);
    let refused = Err(code::INVALID_TXN_STATE);
    let results: Vec<_> = node.log.append_all(&produced).into_iter().map(offset_of).collect();
    assert_eq!(results, [Ok(0), Ok(1), refused, Ok(2), refused]);
}

#[test]
fn a_coordinator_writes_without_sequences_and_reads_markers_in_order() {
    let node = Node::new(LogConfig::default());
    let (producer, record) = (ProducerEpoch { id: 7, epoch: 1 }, KeyValue::default());
    let write = |producer, AppendOptions { verified, .. }| {
        let records = std::slice::from_ref(&record);
        offset_of(node.log.append_records_of(Some((producer, verified)), records, EPOCH))
    };
    assert_eq!(write(producer, PRODUCE), Err(code::INVALID_TXN_STATE));
    assert_eq!([write(producer, verified(0, false)), write(producer, PRODUCE)], [Ok(0), Ok(1)]);
    let fenced = ProducerEpoch { epoch: 0, ..producer };
    assert_eq!(write(fenced, verified(2, false)), Err(code::INVALID_PRODUCER_EPOCH));
    node.end(7, 1, false);
    assert_eq!(write(producer, verified(0, false)), Err(code::INVALID_TXN_STATE));

    let pending = Stored::Record { record, producer_id: Some(7) };
    let abort = Stored::Marker { producer, coordinator_epoch: 0, is_commit: false };
    assert_eq!(
        node.log.read_records(0, u32::MAX).unwrap(),
        (vec![pending.clone(), pending, abort], 3)
    );
}

#[test]
fn a_follower_refuses_a_control_batch_that_ends_no_transaction() {
    let node = Node::follower(LogConfig::default());
    let batch = Batch { flags: TRANSACTIONAL | CONTROL, ..data(1, 0, -1) }.placed(0, EPOCH);
    let refused = node.log.append_replicated(&batch.encode(), EPOCH);
    assert_eq!((offset_of(refused), node.log.offsets().log_end), (Err(code::INVALID_RECORD), 0));
}
