//! What a broker can prove of its last stop, and what it does with a replica that is not whole.

use std::path::Path;
use std::sync::Arc;

use crate::support::*;

const MARKER: &str = "/data/klamm.clean-shutdown";

/// Its high watermark was 6, and its log end 18.
fn stopped() -> SimulatedDisk {
    let node = Node::new(small_segments());
    node.fill(9);
    node.log.set_high_watermark(EPOCH, 6);
    node.dir.open_log("idle", 0, TOPIC_ID, node.config).unwrap();
    node.dir.close(BROKER_EPOCH).unwrap();
    node.disk.after_power_cut(Loss::Everything)
}

fn open(disk: &SimulatedDisk) -> Arc<LogDir> {
    open_dir(Arc::new(disk.clone()), ROOT.as_ref()).unwrap()
}

#[test]
fn the_epoch_and_the_high_watermark_survive_a_clean_stop_and_no_other() {
    let mut node = Node::start(&stopped(), small_segments()).unwrap();
    assert_eq!((node.dir.clean_shutdown_epoch(), node.bounds()), (BROKER_EPOCH, (0, 6, 18)));
    node.kill_and_restart();
    assert_eq!((node.dir.clean_shutdown_epoch(), node.bounds()), (None, (0, 0, 18)));
}

#[test]
fn a_run_that_opens_no_log_hands_on_what_it_knew() {
    let disk = stopped();
    open(&disk).close(None).unwrap();
    let node = Node::start(&disk, small_segments()).unwrap();
    assert_eq!((node.dir.clean_shutdown_epoch(), node.bounds()), (None, (0, 6, 18)));
}

#[test]
fn the_marker_is_void_once_a_partitions_folder_has_gone() {
    let while_stopped = stopped();
    let never_opened = stopped();
    open(&never_opened).close(BROKER_EPOCH).unwrap();
    for disk in [while_stopped, never_opened] {
        disk.remove_tree(FOLDER.as_ref()).unwrap();
        let node = Node::start(&disk, small_segments()).unwrap();
        assert_eq!((node.dir.clean_shutdown_epoch(), node.bounds()), (None, (0, 0, 0)));
    }
    let mut running = Node::start(&stopped(), small_segments()).unwrap();
    running.disk.remove_tree(FOLDER.as_ref()).unwrap();
    running.restart();
    assert_eq!(running.dir.clean_shutdown_epoch(), None);
}

#[test]
fn a_deleted_partition_does_not_void_the_marker() {
    let mut node = Node::start(&stopped(), small_segments()).unwrap();
    node.dir.delete_log("orders", 0, TOPIC_ID).unwrap();
    node.restart();
    assert_eq!(node.dir.clean_shutdown_epoch(), BROKER_EPOCH);
}

#[test]
fn a_stored_high_watermark_never_passes_the_log_end() {
    let disk = stopped();
    disk.remove(&file("klamm.checkpoint")).unwrap();
    disk.edit(&segment_file(0), |bytes| bytes.truncate(100));
    assert_eq!(Node::start(&disk, small_segments()).unwrap().bounds(), (0, 2, 2));
}

#[test]
fn a_damaged_marker_proves_nothing_and_a_newer_one_is_refused() {
    let disk = stopped();
    for flipped in each_bit_flipped(&disk, MARKER.as_ref()) {
        assert_eq!(open(&flipped).clean_shutdown_epoch(), None);
    }
    let version = 2u32.to_be_bytes();
    let newer = [crc_fast::crc32_iscsi(&version).to_be_bytes(), version].concat();
    disk.edit(MARKER.as_ref(), |bytes| *bytes = newer);
    let before = disk.files();
    let error = open_dir(Arc::new(disk.clone()), ROOT.as_ref()).unwrap_err();
    assert!(error.to_string().contains("format version 2"), "{error}");
    assert_eq!(disk.files(), before);
}

#[test]
fn a_damaged_log_is_set_aside_whole_and_then_opens_empty() {
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes.truncate(9), |bytes| bytes[70] ^= 1];
    for damage in damages {
        let disk = stopped();
        disk.edit(&segment_file(0), damage);
        let (dir, bytes) = (open(&disk), disk.content(&segment_file(0)));
        let read = |log: Arc<Log>| read_all(&log).inspect_err(|_| assert!(log.is_damaged()));
        assert!(lead(&dir, small_segments()).and_then(read).unwrap_err().is_damage());

        let moved = dir.set_aside_log("orders", 0, TOPIC_ID).unwrap().unwrap();
        assert!(moved.starts_with("/data/stray"));
        assert_eq!(disk.content(&moved.join(segment_file(0).file_name().unwrap())), bytes);
        assert_eq!(dir.set_aside_log("orders", 0, TOPIC_ID).unwrap(), None);
        let log = dir.open_log("orders", 0, TOPIC_ID, small_segments()).unwrap();
        assert_eq!(log.become_follower(EPOCH).unwrap().log_end, 0);
        log.append_replicated(&Batch::run(0..20, EPOCH), EPOCH).unwrap();
        dir.close(BROKER_EPOCH).unwrap();
        assert_numbered(&Node::start(&disk, small_segments()).unwrap().batches(), 20);
    }
}

#[test]
fn a_passing_error_at_a_start_is_not_damage() {
    let disk = stopped();
    let dir = open(&disk);
    disk.before_each_step(|_, path| match path.starts_with(Path::new(FOLDER)) {
        true => Err(std::io::ErrorKind::PermissionDenied.into()),
        false => Ok(()),
    });
    assert!(!lead(&dir, small_segments()).unwrap_err().is_damage());
    disk.before_each_step(|_, _| Ok(()));
    assert_eq!(lead(&dir, small_segments()).unwrap().offsets().high_watermark, 6);
}
