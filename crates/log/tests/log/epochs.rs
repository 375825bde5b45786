use crate::support::*;

fn append_in(log: &Log, leader_epoch: i32) -> Result<AppendInfo, LogError> {
    log.append(&Batch::numbered(0, 2).encode(), AppendOptions { leader_epoch, ..PRODUCE })
}

#[test]
fn appends_and_reads_in_another_epoch_are_fenced() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let batch = Batch::numbered(2, 1).encode();
    for (leader_epoch, code) in
        [(EPOCH - 1, code::FENCED_LEADER_EPOCH), (EPOCH + 1, code::UNKNOWN_LEADER_EPOCH)]
    {
        let append = AppendOptions { leader_epoch, ..PRODUCE };
        let read = ReadOptions { leader_epoch, ..from_offset(0) };
        let errors = [
            node.log.append(&batch, append).unwrap_err(),
            node.log.try_append(&batch, append).unwrap().unwrap_err(),
            node.log.read(read).unwrap_err(),
            node.log.try_read(read).unwrap().unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.code()), [code; 4]);
    }
    assert_eq!(node.log.offsets().log_end, 2);
}

#[test]
fn a_log_serves_only_after_an_election_and_never_in_an_older_epoch() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let dir = open_dir(std::sync::Arc::new(node.disk.after_kill()), ROOT.as_ref()).unwrap();
    let log = dir.open_log("orders", 0, TOPIC_ID, node.config).unwrap();
    assert_eq!(append_in(&log, EPOCH).unwrap_err().code(), code::NOT_LEADER_OR_FOLLOWER);
    assert_eq!(log.become_leader(EPOCH - 1).unwrap_err().code(), code::FENCED_LEADER_EPOCH);
    log.become_leader(EPOCH + 2).unwrap();
    assert_eq!(log.become_leader(EPOCH + 1).unwrap_err().code(), code::FENCED_LEADER_EPOCH);
}

#[test]
fn an_election_waits_for_the_append_in_progress() {
    let node = Node::new(LogConfig::default());
    std::thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::Write);
        scope.spawn(|| node.fill(1));
        gate.wait_for_arrival();
        let election = scope.spawn(|| node.log.become_leader(EPOCH + 1).unwrap());
        drop(gate);
        assert_eq!(election.join().unwrap().log_end, 2);
    });
    assert_eq!(node.log.end_offset_for_epoch(EPOCH), Some((EPOCH, 2)));
}

#[test]
fn the_epoch_history_answers_as_kafkas_does_also_after_a_restart() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    for (epoch, batches) in [(5, 0), (6, 2), (6, 1), (9, 0)] {
        node.log.become_leader(epoch).unwrap();
        (0..batches).for_each(|_| _ = append_in(&node.log, epoch).unwrap());
    }
    let check = |log: &Log| {
        let ends = [-1, 0, 3, 5, 6, 8, 9, 10].map(|epoch| log.end_offset_for_epoch(epoch));
        let some = [(0, 0), (3, 2), (3, 2), (6, 8), (6, 8), (9, 8)].map(Some);
        assert_eq!(ends[..], [&[None], &some[..], &[None]].concat());
        let epochs = [-1, 0, 1, 2, 7, 8].map(|offset| log.epoch_of_offset(offset));
        assert_eq!(epochs, [None, Some(3), Some(3), Some(6), Some(6), Some(9)]);
    };
    check(&node.log);
    let killed = node.disk.after_kill();
    node.dir.close(BROKER_EPOCH).unwrap();
    for disk in [killed, node.disk.clone()] {
        let dir = open_dir(std::sync::Arc::new(disk), ROOT.as_ref()).unwrap();
        let log = dir.open_log("orders", 0, TOPIC_ID, node.config).unwrap();
        log.become_leader(9).unwrap();
        check(&log);
        let all = read_all_with(&log, ReadOptions { leader_epoch: 9, ..from_offset(0) }).unwrap();
        assert_eq!(all.iter().map(|batch| batch.leader_epoch).collect::<Vec<_>>(), [3, 6, 6, 6]);
    }
}
