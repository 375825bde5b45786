use std::path::Path;
use std::sync::Arc;

use crate::support::*;

fn open(disk: &SimulatedDisk) -> Result<Arc<LogDir>, OpenError> {
    open_dir(Arc::new(disk.clone()), ROOT.as_ref())
}

#[test]
fn a_folder_is_made_and_stays_locked_until_it_is_closed_abandoned_or_dropped() {
    let root = tempfile::tempdir().unwrap();
    let open = || open_dir(Arc::new(OsFileSystem::DURABLE), &root.path().join("new\nparent/data"));
    type Release = fn(Arc<LogDir>) -> Option<Arc<LogDir>>;
    let releases: [Release; 3] = [
        |dir| dir.close(BROKER_EPOCH).ok().map(|()| dir),
        |dir| {
            dir.abandon();
            Some(dir)
        },
        |_| None,
    ];
    for release in releases {
        let dir = open().unwrap();
        let error = open().unwrap_err().to_string();
        assert!(error.contains("locked by another broker") && !error.contains('\n'), "{error}");
        let _still_referred_to = release(dir);
        open().unwrap();
    }
}

#[test]
fn a_folder_that_is_not_this_nodes_is_refused_untouched() {
    let cases = [
        ("meta.properties", "version=1", "Apache Kafka's own data"),
        ("klamm.json", r#"{"version":1,"nodeId":2,"clusterId":"c"}"#, "Set node.id=2"),
        ("klamm.json", r#"{"version":2,"anything":[]}"#, "format version 2"),
        ("klamm.json", r#"{"version":1,"nodeId":1,"clustdrId":"c"}"#, "is damaged"),
        ("klamm.json", "", "is damaged"),
    ];
    for (name, content, cause) in cases {
        let disk = SimulatedDisk::default();
        disk.create_dir(ROOT.as_ref()).unwrap();
        disk.edit(&Path::new(ROOT).join(name), |bytes| *bytes = content.into());
        let before = disk.files();
        let error = open(&disk).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains('\n'), "{error}");
        assert_eq!(disk.files(), before);
    }
}

#[test]
fn a_folder_that_never_joined_a_cluster_is_free_for_another_node() {
    let disk = SimulatedDisk::default();
    let path = Path::new(ROOT).join("klamm.json");
    disk.create_dir(ROOT.as_ref()).unwrap();
    disk.edit(&path, |bytes| *bytes = r#"{"version":1,"nodeId":2,"clusterId":null}"#.into());
    open(&disk).unwrap().bind_cluster_id("c").unwrap();
    assert_eq!(open(&disk).unwrap().cluster_id().as_deref(), Some("c"));
}

#[test]
fn a_path_that_is_a_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = open_dir(Arc::new(OsFileSystem::DURABLE), file.path()).unwrap_err().to_string();
    assert!(error.contains("Not a directory") && error.contains("--data-dir"), "{error}");
}

#[test]
fn the_cluster_id_is_bound_once_and_durably() {
    let disk = SimulatedDisk::default();
    let dir = open(&disk).unwrap();
    assert_eq!(dir.cluster_id(), None);
    dir.bind_cluster_id("first").unwrap();
    let dir = open(&disk.after_power_cut(Loss::Everything)).unwrap();
    dir.bind_cluster_id("first").unwrap();
    assert!(matches!(dir.bind_cluster_id("second"), Err(OpenError::OtherCluster { .. })));
    assert_eq!(dir.cluster_id().as_deref(), Some("first"));
}

#[test]
fn the_clean_marker_is_durably_gone_once_the_folder_is_open() {
    let disk = SimulatedDisk::default();
    open(&disk).unwrap().close(BROKER_EPOCH).unwrap();
    let disk = disk.after_power_cut(Loss::Everything);
    assert_eq!(open(&disk).unwrap().clean_shutdown_epoch(), BROKER_EPOCH);
    assert_eq!(open(&disk.after_power_cut(Loss::Everything)).unwrap().clean_shutdown_epoch(), None);
}

#[test]
fn stray_files_are_ignored_and_kept() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1);
    let strays = ["/data/metadata.redb".into(), file("7.log"), file("-0000000000000000007.log")];
    strays.iter().for_each(|path| node.disk.edit(path, |bytes| bytes.push(1)));
    node.kill_and_restart();
    assert_numbered(&node.batches(), 2);
    assert!(strays.iter().all(|path| node.disk.content(path) == [1]));
}

#[test]
fn a_recreated_topic_starts_empty_and_the_old_records_are_set_aside() {
    for restarts in [false, true] {
        let mut node = Node::new(LogConfig::default());
        node.fill(2);
        let old_bytes = node.segment_bytes();
        if restarts {
            node.dir.close(BROKER_EPOCH).unwrap();
            node.dir = open(&node.disk).unwrap();
        }
        let log = node.dir.open_log("orders", 0, "another-id", node.config).unwrap();
        log.become_leader(EPOCH).unwrap();
        let batch = Batch::numbered(0, 1).encode();
        assert_eq!(node.refusal(&batch).code(), code::NOT_LEADER_OR_FOLLOWER);
        log.append(&batch, PRODUCE).unwrap();
        assert_numbered(&read_all(&log).unwrap(), 1);
        let moved = log.recovery().set_aside.as_ref().unwrap().join("00000000000000000000.log");
        assert_eq!(node.disk.content(&moved), old_bytes);
    }
}

#[test]
fn a_partition_folder_from_kafka_is_refused_untouched() {
    let disk = SimulatedDisk::default();
    open(&disk).unwrap();
    disk.create_dir(FOLDER.as_ref()).unwrap();
    disk.edit(&file("partition.metadata"), |_| ());
    let (dir, before) = (open(&disk).unwrap(), disk.files());
    let error = lead(&dir, LogConfig::default()).unwrap_err().to_string();
    assert!(error.contains("written by Apache Kafka"), "{error}");
    assert_eq!(disk.files(), before);
}

#[test]
fn a_log_is_opened_once_and_not_after_the_folder_is_closed() {
    let node = Node::new(LogConfig::default());
    assert!(Arc::ptr_eq(&lead(&node.dir, node.config).unwrap(), &node.log));
    node.dir.close(BROKER_EPOCH).unwrap();
    assert!(matches!(lead(&node.dir, node.config), Err(LogError::Closed)));
    assert!(matches!(node.refusal(&Batch::numbered(0, 1).encode()), LogError::Closed));
}

fn writing_the_marker() -> Vec<Step> {
    let disk = SimulatedDisk::default();
    let dir = open(&disk).unwrap();
    disk.steps_of(|| dir.close(BROKER_EPOCH))
}

#[test]
fn a_log_that_was_closed_first_leaves_the_folder_only_its_marker_to_write() {
    let mut node = Node::new(small_segments());
    node.fill(9);
    node.log.close().unwrap();
    assert_eq!(node.disk.steps_of(|| node.dir.close(BROKER_EPOCH)), writing_the_marker());
    node.kill_and_restart();
    assert_eq!(node.dir.clean_shutdown_epoch(), BROKER_EPOCH);
    assert_numbered(&node.batches(), 18);
}

#[test]
fn no_name_leads_out_of_the_folder() {
    let (node, too_long) = (Node::new(LogConfig::default()), "x".repeat(250));
    for name in ["", "..", "../x", "a/b", "a\0", &too_long] {
        for (topic, topic_id) in [(name, TOPIC_ID), ("orders", name)] {
            let error = node.dir.open_log(topic, 0, topic_id, node.config).unwrap_err();
            assert_eq!(error.code(), code::INVALID_TOPIC);
        }
    }
}

#[test]
fn ten_thousand_idle_partitions_cost_no_io() {
    let node = Node::new(LogConfig::default());
    let steps = node.disk.steps_of(|| {
        for partition in 0..10_000 {
            let log = node.dir.open_log("idle", partition, TOPIC_ID, node.config).unwrap();
            log.become_leader(EPOCH).unwrap();
            assert!(log.read(from_offset(0)).unwrap().slice.is_none());
            log.sync().unwrap();
        }
        node.dir.close(BROKER_EPOCH).unwrap();
    });
    assert_eq!(steps, writing_the_marker());
}

#[test]
fn open_files_stay_within_their_bound_and_a_closed_one_is_still_synced() {
    let node = Node::new(LogConfig::default());
    let idle_handles = node.disk.handles();
    let open_log = |dir: &LogDir, partition| {
        let log = dir.open_log("busy", partition, TOPIC_ID, node.config).unwrap();
        log.become_leader(EPOCH).unwrap();
        log
    };
    for offset in 0..3 {
        for partition in 0..40 {
            let batch = Batch::numbered(offset, 1).encode();
            open_log(&node.dir, partition).append(&batch, PRODUCE).unwrap();
            assert!(node.disk.handles() - idle_handles <= DIR_OPTIONS.max_open_files);
        }
    }
    (0..40).for_each(|partition| _ = open_log(&node.dir, partition).sync().unwrap());
    let dir = open(&node.disk.after_power_cut(Loss::Everything)).unwrap();
    (0..40)
        .for_each(|partition| assert_numbered(&read_all(&open_log(&dir, partition)).unwrap(), 3));

    node.dir.abandon();
    assert!(node.disk.handles() < idle_handles, "every file is closed, and the lock too");
}
