//! Deletes a partition's folder. It is renamed first, so that a crash leaves either all of it, or
//! remains that the next start knows as such.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LogDir, folder_name};
use crate::disk::Disk;
use crate::error::{Context, LogError, Result, if_found};
use crate::log::{STRAY_FOLDER, set_aside, topic_id_among};

/// No partition's folder ends like this: those end in a number.
const DELETED_SUFFIX: &str = ".klamm-deleted";

/// A deleted partition's files under another name. Dropping this removes them, which takes long for
/// a large log. If that fails, or never happens, the next start does it.
pub struct Remains {
    disk: Arc<Disk>,
    path: PathBuf,
}

impl Remains {
    /// Takes away the folder of a log that stays open.
    pub(crate) fn of_log(disk: &Arc<Disk>, folder: &Path, topic_id: &str) -> Result<Self> {
        let partition = partition_of(folder).map_or(0, |(_, partition)| partition);
        let path = remains_path(disk, topic_id, partition);
        disk.with_reserve(|_| if_found(delete_folder(disk, folder, &path)).map(drop))?;
        Ok(Self { disk: Arc::clone(disk), path })
    }
}

fn remains_path(disk: &Disk, topic_id: &str, partition: i32) -> PathBuf {
    disk.root.join(format!("{topic_id}.{partition}{DELETED_SUFFIX}"))
}

impl Drop for Remains {
    fn drop(&mut self) {
        let _ = remove_tree(&self.disk, &self.path);
    }
}

impl LogDir {
    /// Closes a partition's log and takes its folder away, also from `stray/`, if they have this topic
    /// id. Calls on the log then fail with `Closed`, and what readers hold stays readable.
    pub fn delete_log(&self, topic: &str, partition: i32, topic_id: &str) -> Result<Remains> {
        let name = folder_name(topic, partition, topic_id)?;
        // A name whose twin has the folder can have files only under `stray/`.
        let slot = self.partition(&name)?.unwrap_or_default();
        let mut held = self.lock_partition(&slot)?;
        if let Some(log) = held.log.take_if(|log| log.topic_id() == topic_id) {
            log.discard();
        }
        let disk = &*self.disk;
        let remains = remains_path(disk, topic_id, partition);
        let delete = |folder: &Path| {
            if topic_id_of(disk, folder)?.as_deref() != Some(topic_id) {
                return Ok(());
            }
            disk.with_reserve(|_| delete_folder(disk, folder, &remains))
        };
        let folder = disk.root.join(&name);
        if held.log.is_none() && held.may_be_on_disk {
            delete(&folder)?;
            held.may_be_on_disk = disk.size(&folder)?.is_some();
        }
        // A topic that took the name before this call came has set the folder aside.
        for shelf in shelves(disk)? {
            if shelf_holds(&shelf, topic_id) {
                delete(&shelf.join(&name))?;
                let _shelving = disk.shelving.lock();
                if disk.list(&shelf)?.is_some_and(|names| names.is_empty()) {
                    remove_tree(disk, &shelf)?;
                }
            }
        }
        // Whoever else wants the slot has taken a reference under this lock.
        if let Some(partitions) = &mut *self.partitions.lock()
            && Arc::strong_count(&slot) == 2
            && held.log.is_none()
            && !held.may_be_on_disk
        {
            partitions.remove(&name);
        }
        Ok(Remains { disk: Arc::clone(&self.disk), path: remains })
    }

    /// Closes a partition's log and moves its folder under `stray/`, so that it next opens empty.
    /// Returns where the folder has gone, if there was one.
    pub fn set_aside_log(
        &self,
        topic: &str,
        partition: i32,
        topic_id: &str,
    ) -> Result<Option<PathBuf>> {
        let name = folder_name(topic, partition, topic_id)?;
        let Ok(slot) = self.partition(&name)? else { return Ok(None) };
        let folder = self.disk.root.join(&name);
        let mut held = self.lock_partition(&slot)?;
        if let Some(log) = held.log.take_if(|log| log.topic_id() == topic_id) {
            log.discard();
        }
        if held.log.is_some() || topic_id_of(&self.disk, &folder)?.as_deref() != Some(topic_id) {
            return Ok(None);
        }
        self.last_stop.lock().take_high_watermark(&name, topic_id);
        set_aside(&self.disk, &folder, topic_id).map(Some)
    }

    /// The topic, partition and topic id of each folder that has no open log, `stray/` included.
    pub fn unopened_logs(&self) -> Result<Vec<(String, i32, String)>> {
        let slots = self.partitions.lock().clone().ok_or(LogError::Closed)?;
        let unopened = slots.into_named().filter(|(_, slot)| slot.lock().log.is_none());
        let mut folders: Vec<_> = unopened.map(|(name, _)| self.disk.root.join(name)).collect();
        for shelf in shelves(&self.disk)? {
            folders.extend(names_in(&self.disk, &shelf)?.iter().map(|name| shelf.join(name)));
        }
        let mut logs = Vec::new();
        for folder in folders {
            if let Some((topic, partition)) = partition_of(&folder)
                && let Some(topic_id) = topic_id_of(&self.disk, &folder)?
                && folder_name(topic, partition, &topic_id).is_ok()
            {
                logs.push((topic.to_owned(), partition, topic_id));
            }
        }
        logs.sort_unstable();
        logs.dedup();
        Ok(logs)
    }
}

/// Removes what deletions have left among the data folder's entries.
pub(super) fn remove_remains(disk: &Disk, names: &[String]) {
    for name in names.iter().filter(|name| name.ends_with(DELETED_SUFFIX)) {
        let _no_reason_not_to_start = remove_tree(disk, &disk.root.join(name));
    }
}

fn delete_folder(disk: &Disk, folder: &Path, remains: &Path) -> Result<()> {
    // A copy under `stray/` may follow the folder itself.
    if_found(remove_tree(disk, remains))?;
    disk.change_entries(&disk.root, || disk.fs.rename(folder, remains).context("rename", folder))?;
    if let Some(shelf) = folder.parent().filter(|parent| *parent != disk.root) {
        // Another partition's deletion may have found the shelf empty already.
        if_found(disk.sync_dir(shelf))?;
    }
    Ok(())
}

fn remove_tree(disk: &Disk, path: &Path) -> Result<()> {
    disk.fs.remove_tree(path).context("remove", path)
}

/// None if the path is missing, or is a file that someone has put there.
fn names_in(disk: &Disk, path: &Path) -> Result<Vec<String>> {
    match disk.list(path) {
        Err(error) if error.io_kind() == Some(std::io::ErrorKind::NotADirectory) => Ok(Vec::new()),
        listed => listed.map(Option::unwrap_or_default),
    }
}

fn topic_id_of(disk: &Disk, folder: &Path) -> Result<Option<String>> {
    Ok(topic_id_among(&names_in(disk, folder)?).map(str::to_owned))
}

pub(super) fn partition_of(folder: &Path) -> Option<(&str, i32)> {
    let (topic, partition) = folder.file_name()?.to_str()?.rsplit_once('-')?;
    Some((topic, partition.parse().ok()?))
}

fn shelves(disk: &Disk) -> Result<Vec<PathBuf>> {
    let stray = disk.root.join(STRAY_FOLDER);
    Ok(names_in(disk, &stray)?.iter().map(|name| stray.join(name)).collect())
}

fn shelf_holds(shelf: &Path, topic_id: &str) -> bool {
    let name = shelf.file_name().and_then(|name| name.to_str()?.split_once('.'));
    name.is_some_and(|(_time, id)| id == topic_id)
}
