use std::path::Path;
use std::sync::Arc;

use crate::support::*;

const NEW_ID: &str = "AAAAAAAAAAAAAAAAAAAAAw";

fn filled() -> Node {
    let node = Node::new(small_segments());
    node.fill(20);
    node
}

fn has_partition_files(disk: &SimulatedDisk) -> bool {
    disk.files().keys().any(|path| path.parent() != Some(Path::new(ROOT)))
}

/// Makes the topic again, with one record.
fn recreate(node: &Node) -> Arc<Log> {
    let log = node.dir.open_log("orders", 0, NEW_ID, node.config).unwrap();
    log.become_leader(EPOCH).unwrap();
    assert_eq!(log.append(&Batch::numbered(0, 1).encode(), PRODUCE).unwrap().base_offset, 0);
    log
}

#[test]
fn a_deleted_log_refuses_every_call_and_holds_no_file_but_a_readers() {
    let node = Node::new(small_segments());
    let idle_handles = node.disk.handles();
    node.fill(20);
    let read = node.log.read(from_offset(0)).unwrap();
    for _ in 0..2 {
        node.dir.delete_log("orders", 0, TOPIC_ID).unwrap();
    }
    assert_eq!(node.disk.handles(), idle_handles + 1);
    assert_numbered(&Batch::decode_all(&bytes_of(&read)), 12);

    let errors = [
        node.refusal(&Batch::numbered(40, 1).encode()),
        node.log.read(from_offset(0)).unwrap_err(),
        node.log.enforce_retention().unwrap_err(),
        node.log.compact(ROOMY, &false.into()).unwrap_err(),
        node.log.maintain().unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, LogError::Closed)), "{errors:?}");
    node.log.close().unwrap();
    node.dir.close(BROKER_EPOCH).unwrap();
    assert!(!has_partition_files(&node.disk));
}

#[test]
fn only_a_folder_with_the_topic_id_is_deleted() {
    let mut node = filled();
    node.dir.delete_log("orders", 0, NEW_ID).unwrap();
    node.dir.delete_log("orders", 1, TOPIC_ID).unwrap();
    assert_eq!(
        node.dir.delete_log("..", 0, TOPIC_ID).map(drop).unwrap_err().code(),
        code::INVALID_TOPIC
    );
    node.dir.close(BROKER_EPOCH).unwrap();
    let dir = open_dir(Arc::new(node.disk.clone()), ROOT.as_ref()).unwrap();
    dir.delete_log("orders", 0, NEW_ID).unwrap();
    assert_numbered(&read_all(&lead(&dir, node.config).unwrap()).unwrap(), 40);
    dir.close(BROKER_EPOCH).unwrap();
    node.kill_and_restart();
    assert_numbered(&node.batches(), 40);
}

#[test]
fn a_name_can_be_taken_again_before_or_after_the_deletion() {
    for is_recreated_first in [false, true] {
        let node = filled();
        let early = is_recreated_first.then(|| recreate(&node));
        let stray = is_recreated_first.then(|| ("orders".into(), 0, TOPIC_ID.into()));
        assert_eq!(node.dir.unopened_logs().unwrap(), Vec::from_iter(stray));
        node.dir.delete_log("orders", 0, TOPIC_ID).unwrap();
        let log = early.unwrap_or_else(|| recreate(&node));
        assert_numbered(&read_all(&log).unwrap(), 1);
        assert_eq!(node.files_ending(".log"), [segment_file(0)]);
        assert_eq!(node.disk.list("/data/stray".as_ref()).unwrap_or_default().len(), 0);
    }
}

#[test]
fn a_read_in_progress_never_gets_the_records_of_the_next_topic() {
    let mut node = Node::new(small_segments());
    node.append(&Batch::numbered(5, 1));
    node.restart();
    std::thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::Open);
        let reader = scope.spawn(|| node.log.read(from_offset(0)));
        gate.wait_for_arrival();
        node.dir.delete_log("orders", 0, TOPIC_ID).unwrap();
        recreate(&node);
        drop(gate);
        assert!(matches!(reader.join().unwrap(), Err(LogError::Closed)));
    });
}

#[test]
fn a_crash_at_any_step_of_a_deletion_leaves_the_whole_log_or_nothing() {
    let node = filled();
    node.log.sync().unwrap();
    let wrecks = wrecks_during(&node.disk, 0, |is_deleted| {
        node.dir.delete_log("orders", 0, TOPIC_ID).unwrap();
        is_deleted.store(1, std::sync::atomic::Ordering::SeqCst);
    });
    assert!(wrecks.len() > 10);
    for (disk, is_deleted) in crashes(wrecks) {
        let dir = open_dir(Arc::new(disk.clone()), ROOT.as_ref()).unwrap();
        for (topic, partition, topic_id) in dir.unopened_logs().unwrap() {
            assert_eq!(is_deleted, 0);
            assert_numbered(&Node::start(&disk.after_kill(), node.config).unwrap().batches(), 40);
            dir.delete_log(&topic, partition, &topic_id).unwrap();
        }
        assert!(!has_partition_files(&disk));
    }
}

#[test]
fn folders_that_no_log_has_claimed_are_listed_and_deleted_on_a_real_disk() {
    let root = tempfile::tempdir().unwrap();
    let open = || open_dir(Arc::new(OsFileSystem::DURABLE), root.path()).unwrap();
    let dir = open();
    for (topic, partition) in [("orders", 0), ("a-1", 2)] {
        let log = dir.open_log(topic, partition, TOPIC_ID, LogConfig::default()).unwrap();
        log.become_leader(EPOCH).unwrap();
        log.append(&Batch::numbered(0, 1).encode(), PRODUCE).unwrap();
    }
    dir.close(BROKER_EPOCH).unwrap();
    std::fs::write(root.path().join("notes-1"), "").unwrap();
    std::fs::create_dir(root.path().join("backup-1")).unwrap();

    let dir = open();
    lead(&dir, LogConfig::default()).unwrap();
    assert_eq!(dir.unopened_logs().unwrap(), [("a-1".into(), 2, TOPIC_ID.into())]);
    dir.delete_log("a-1", 2, TOPIC_ID).unwrap();
    let mut names = OsFileSystem::DURABLE.list(root.path()).unwrap();
    names.sort();
    assert_eq!(names, ["backup-1", "klamm.json", "klamm.lock", "notes-1", "orders-0"]);
}
