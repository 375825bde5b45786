//! Topics whose names differ only in case.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::support::*;

const TWIN_ID: &str = "AAAAAAAAAAAAAAAAAAAAAw";

/// Keeps the case of a name, and finds it under any other, as APFS does by default.
struct IgnoresCase;

fn stored(path: &Path) -> PathBuf {
    path.iter().fold(PathBuf::new(), |parent, part| {
        let names = OsFileSystem::DURABLE.list(&parent).unwrap_or_default();
        match names.iter().find(|name| part.eq_ignore_ascii_case(name)) {
            Some(name) => parent.join(name),
            None => parent.join(part),
        }
    })
}

impl FileSystem for IgnoresCase {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Arc<dyn File>> {
        OsFileSystem::DURABLE.open(&stored(path), mode)
    }

    fn size(&self, path: &Path) -> io::Result<u64> {
        OsFileSystem::DURABLE.size(&stored(path))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        OsFileSystem::DURABLE.list(&stored(path))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        OsFileSystem::DURABLE.create_dir(&stored(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        OsFileSystem::DURABLE.rename(&stored(from), &stored(to))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        OsFileSystem::DURABLE.remove(&stored(path))
    }

    fn remove_tree(&self, path: &Path) -> io::Result<()> {
        OsFileSystem::DURABLE.remove_tree(&stored(path))
    }
}

fn open_twin(dir: &LogDir) -> Result<Arc<Log>, LogError> {
    dir.open_log("Orders", 0, TWIN_ID, LogConfig::default())
}

fn with_three_records(root: &Path) -> Arc<LogDir> {
    let dir = open_dir(Arc::new(IgnoresCase), root).unwrap();
    let log = lead(&dir, LogConfig::default()).unwrap();
    log.append(&Batch::numbered(0, 3).encode(), PRODUCE).unwrap();
    dir
}

fn append_to_twin(dir: &LogDir) {
    let twin = open_twin(dir).unwrap();
    twin.become_leader(EPOCH).unwrap();
    assert_eq!(twin.append(&Batch::numbered(0, 1).encode(), PRODUCE).unwrap().base_offset, 0);
}

fn assert_kept(dir: &LogDir) {
    assert_numbered(&read_all(&lead(dir, LogConfig::default()).unwrap()).unwrap(), 3);
}

#[test]
fn where_case_is_ignored_the_second_topic_is_refused_and_the_first_keeps_its_records() {
    let root = tempfile::tempdir().unwrap();
    let dir = with_three_records(root.path());
    let refusal = open_twin(&dir).unwrap_err().to_string();
    assert!(refusal.contains("Orders-0") && refusal.contains("\"orders-0\""), "{refusal}");
    assert_kept(&dir);

    dir.close(BROKER_EPOCH).unwrap();
    let dir = open_dir(Arc::new(IgnoresCase), root.path()).unwrap();
    assert_eq!(open_twin(&dir).unwrap_err().to_string(), refusal);
    assert_eq!(dir.set_aside_log("Orders", 0, TWIN_ID).unwrap(), None);
    dir.delete_log("Orders", 0, TWIN_ID).unwrap();
    assert_eq!(open_twin(&dir).unwrap_err().to_string(), refusal);
    assert_kept(&dir);
}

#[test]
fn deleting_the_first_topic_frees_the_folder_for_the_second() {
    let root = tempfile::tempdir().unwrap();
    let dir = with_three_records(root.path());
    open_twin(&dir).unwrap_err();
    dir.delete_log("orders", 0, TOPIC_ID).unwrap();
    append_to_twin(&dir);
}

#[test]
fn where_case_counts_both_topics_have_a_log() {
    let node = Node::new(LogConfig::default());
    node.append(&Batch::numbered(0, 3));
    append_to_twin(&node.dir);
    assert_kept(&node.dir);
}
