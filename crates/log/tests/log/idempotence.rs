use crate::support::*;

/// The base offset that two records get, or the error code.
fn send(node: &Node, producer_id: i64, epoch: i16, sequence: i32) -> Result<i64, i16> {
    let batch = Batch::numbered(0, 2).by(producer_id, epoch, sequence).encode();
    node.log.append(&batch, PRODUCE).map(|info| info.base_offset).map_err(|error| error.code())
}

const OUT_OF_ORDER: Result<i64, i16> = Err(code::OUT_OF_ORDER_SEQUENCE);

#[test]
fn the_last_five_batches_are_recognised_however_the_broker_restarts() {
    let without_checkpoint = |node: &mut Node| {
        node.dir.close(BROKER_EPOCH).unwrap();
        node.disk.remove(&file("klamm.checkpoint")).unwrap();
        node.kill_and_restart();
    };
    let restarts: [fn(&mut Node); 4] =
        [|_| (), Node::restart, Node::kill_and_restart, without_checkpoint];
    for restart in restarts {
        let mut node = Node::new(small_segments());
        for sequence in (0..16).step_by(2) {
            send(&node, i64::MAX, 0, sequence).unwrap();
            node.log.maintain().unwrap();
        }
        restart(&mut node);
        let resent = [4, 6, 8, 10, 12, 14].map(|sequence| send(&node, i64::MAX, 0, sequence));
        assert_eq!(resent, [OUT_OF_ORDER, Ok(6), Ok(8), Ok(10), Ok(12), Ok(14)]);
        assert_eq!(send(&node, i64::MAX, 0, 16), Ok(16));
    }
}

#[test]
fn a_duplicate_waits_for_the_originals_sync_and_carries_its_timestamp() {
    let node = Node::new(durable(LogConfig::default()));
    let batch = Batch::stamped(&[10, 20]).by(1, 0, 0);
    node.append(&batch);
    let retry = node.log.try_append(&batch.encode(), PRODUCE).unwrap().unwrap();
    assert_eq!((retry.last_offset, retry.log_append_time_ms, retry.sync_due), (1, 20, true));
    node.log.sync().unwrap();
    node.fill(1);
    assert!(!node.append(&batch).sync_due);
}

#[test]
fn a_gap_or_a_partial_overlap_is_out_of_order() {
    let node = Node::new(LogConfig::default());
    send(&node, 1, 0, 0).unwrap();
    assert_eq!([send(&node, 1, 0, 3), send(&node, 1, 0, 1)], [OUT_OF_ORDER; 2]);
    let longer = Batch::numbered(0, 3).by(1, 0, 0).encode();
    assert_eq!(node.refusal(&longer).code(), code::OUT_OF_ORDER_SEQUENCE);
}

#[test]
fn a_second_batch_cannot_overtake_a_new_producers_refused_first() {
    let node = Node::new(LogConfig::default());
    node.faulty.set_faults(Faults { free_bytes: Some(0), ..Faults::default() });
    assert_eq!(send(&node, 1, 0, 0), Err(code::STORAGE_ERROR));
    node.faulty.set_faults(Faults::default());
    assert_eq!(send(&node, 1, 0, 2), OUT_OF_ORDER);
    assert_eq!([send(&node, 1, 0, 0), send(&node, 1, 0, 2)], [Ok(0), Ok(2)]);
}

#[test]
fn a_new_epoch_starts_at_zero_and_fences_the_old() {
    let node = Node::new(LogConfig::default());
    assert_eq!(send(&node, 1, -2, 0), Err(code::INVALID_PRODUCER_EPOCH));
    send(&node, 1, 0, 0).unwrap();
    assert_eq!(send(&node, 1, i16::MAX, 2), OUT_OF_ORDER);
    assert_eq!(send(&node, 1, i16::MAX, 0), Ok(2));
    assert_eq!(
        [send(&node, 1, 0, 0), send(&node, 1, 0, 2)],
        [Err(code::INVALID_PRODUCER_EPOCH); 2]
    );
}

#[test]
fn a_silent_producer_expires_by_the_brokers_clock_and_may_then_resume_anywhere() {
    let mut node = Node::new(LogConfig::default());
    send(&node, 1, 0, 0).unwrap();
    node.clock.advance(DAY_MS as u64 / 2);
    assert!(node.append(&Batch::numbered(2, 2).by(2, 0, 0)).maintenance_due);
    node.log.maintain().unwrap();
    assert_eq!([send(&node, 1, 0, 50), send(&node, 3, 0, 50)], [OUT_OF_ORDER; 2]);

    node.clock.advance(DAY_MS as u64 / 2);
    node.fill(1);
    node.restart();
    assert_eq!(send(&node, 2, 0, 50), OUT_OF_ORDER);
    assert_eq!([send(&node, 1, 0, 50), send(&node, 3, 0, 50)], [Ok(6), Ok(8)]);
}

#[test]
fn sequences_wrap_to_zero() {
    for (first, next) in [(i32::MAX - 1, 0), (i32::MAX, 1)] {
        let mut node = Node::new(LogConfig::default());
        send(&node, 1, 0, 0).unwrap();
        node.clock.advance(DAY_MS as u64);
        assert_eq!(send(&node, 1, 0, first), Ok(2));
        assert_eq!(send(&node, 1, 0, next + 1), OUT_OF_ORDER);
        assert_eq!(send(&node, 1, 0, next), Ok(4));
        node.kill_and_restart();
        assert_eq!([send(&node, 1, 0, first), send(&node, 1, 0, next)], [Ok(2), Ok(4)]);
    }
}

#[test]
fn a_flood_of_producer_ids_pushes_out_the_longest_silent() {
    let node = Node::new(LogConfig::default());
    (0..100_000).for_each(|producer_id| _ = send(&node, producer_id, 0, 0).unwrap());
    assert_eq!(send(&node, 1, 0, 50), OUT_OF_ORDER);
    send(&node, 0, 0, 2).unwrap();
    send(&node, 100_000, 0, 0).unwrap();
    assert_eq!([send(&node, 0, 0, 50), send(&node, 20_000, 0, 50)], [OUT_OF_ORDER; 2]);
    assert!(send(&node, 1, 0, 50).is_ok());
}

#[test]
fn a_log_lists_its_producers_until_they_expire() {
    let node = Node::new(LogConfig::default());
    node.append(&Batch::stamped(&[10, 20]).by(7, 1, 0));
    node.append(&Batch::stamped(&[40, 30]).by(7, 1, 2));
    let listed = ProducerState {
        producer_id: 7,
        epoch: 1,
        last_sequence: 3,
        last_timestamp_ms: 40,
        coordinator_epoch: -1,
        transaction_offset: None,
    };
    assert_eq!(node.log.producers(), [listed]);
    node.clock.advance(DAY_MS as u64);
    assert_eq!(node.log.producers(), []);
}
