//! Whatever happens to the file, opening it gives either all that was written or an error.

use std::fs;
use std::path::{Path, PathBuf};

use klamm_store::{EmbeddedLog, Snapshot, StoreError, Tail};
use tempfile::TempDir;

const HEADER_BYTES: usize = 320;

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("metadata.redb");
    (folder, path)
}

fn fill(path: &Path) -> EmbeddedLog {
    let log = EmbeddedLog::open(path, Some("cluster")).unwrap();
    log.append(0, &[b"first".to_vec(), b"second".to_vec()]).unwrap();
    log.save_snapshot(&Snapshot { end_offset: 1, data: b"snapshot".to_vec() }).unwrap();
    log.append(2, &[b"the last batch".to_vec()]).unwrap();
    log
}

fn reopen(path: &Path, file: &[u8]) -> Result<Tail, StoreError> {
    fs::write(path, file).unwrap();
    EmbeddedLog::open(path, Some("another cluster"))?.read(0)
}

/// Flips a bit in each byte of the header, and in a spread of the other bytes in use.
fn assert_no_flip_is_silent(path: &Path, file: &[u8], written: &Tail) {
    let in_use = (HEADER_BYTES..file.len()).filter(|&at| !matches!(file[at], 0 | 0xff));
    let step = in_use.clone().count().div_ceil(100);
    let mut refused = 0;
    for at in (0..HEADER_BYTES).chain(in_use.step_by(step)) {
        let mut flipped = file.to_vec();
        flipped[at] ^= 1;
        match reopen(path, &flipped) {
            Ok(tail) => assert_eq!(&tail, written, "byte {at}"),
            Err(StoreError::Damaged(_)) => refused += 1,
            Err(error) => panic!("byte {at}: {error:?}"),
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_flipped_bit_after_a_clean_close_changes_nothing_silently() {
    let (_folder, path) = scratch();
    let written = fill(&path).read(0).unwrap();
    assert_no_flip_is_silent(&path, &fs::read(&path).unwrap(), &written);
}

#[test]
fn a_flipped_bit_after_a_crash_changes_nothing_silently() {
    let (_folder, path) = scratch();
    let log = fill(&path);
    let (written, crashed) = (log.read(0).unwrap(), fs::read(&path).unwrap());
    log.close();
    assert_eq!(reopen(&path, &crashed).unwrap(), written);
    assert_no_flip_is_silent(&path, &crashed, &written);
}

#[test]
fn damage_to_the_last_write_does_not_pass_for_a_torn_write() {
    let (_folder, path) = scratch();
    let log = fill(&path);
    let mut crashed = fs::read(&path).unwrap();
    log.close();
    let at = crashed.windows(14).position(|bytes| bytes == b"the last batch").unwrap();
    crashed[at] ^= 1;
    assert!(matches!(reopen(&path, &crashed), Err(StoreError::Damaged(_))));
}

#[test]
fn a_file_that_is_cut_short_is_refused_and_not_replaced() {
    let (_folder, path) = scratch();
    fill(&path).close();
    let file = fs::read(&path).unwrap();
    for length in [0, 5, 100, 4096, file.len() / 2] {
        let result = reopen(&path, &file[..length]);
        assert!(matches!(result, Err(StoreError::Damaged(_))), "{length} bytes: {result:?}");
        assert_eq!(fs::read(&path).unwrap(), &file[..length]);
    }
}

#[test]
fn a_file_of_a_newer_redb_is_not_taken_for_a_damaged_one() {
    let (_folder, path) = scratch();
    fill(&path).close();
    let mut file = fs::read(&path).unwrap();
    file[64] += 1;
    assert!(matches!(reopen(&path, &file), Err(StoreError::Damaged(_))));
    file[192] += 1;
    let result = reopen(&path, &file);
    assert!(
        matches!(result, Err(StoreError::NewerFormat { found: 4, supported: 3 })),
        "{result:?}"
    );
    assert_eq!(fs::read(&path).unwrap(), file);
}

#[test]
fn a_creation_that_was_cut_short_starts_over() {
    let (folder, path) = scratch();
    fs::write(folder.path().join("metadata.redb.new"), [0; 4096]).unwrap();
    assert!(matches!(EmbeddedLog::open(&path, None), Err(StoreError::Missing)));
    assert_eq!(EmbeddedLog::open(&path, Some("cluster")).unwrap().cluster_id(), "cluster");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
