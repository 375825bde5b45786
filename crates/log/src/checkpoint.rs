//! A partition's recovery point, with everything that a scan up to that point would find.

use std::path::Path;

use crc_fast::crc32_iscsi;
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::epochs::LeaderEpochs;
use crate::error::{Context, LogError, Result};
use crate::log::Swap;
use crate::producers::Producers;
use crate::segment::{IndexStamp, Summary};

pub(crate) const CHECKPOINT_FILE: &str = "klamm.checkpoint";
const VERSION: u32 = 1;
/// Several times what the most producers and a million segments take.
const MAX_BYTES: u64 = 256 << 20;

/// The file is a CRC32C of the rest, the version, and this struct in postcard's encoding. So a
/// change to the fields of any type in it, or to their order, needs a new version.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// All of them are synced up to their size. The last one's end is the recovery point.
    pub(crate) segments: Vec<SavedSegment>,
    pub(crate) epochs: LeaderEpochs,
    pub(crate) producers: Producers,
    pub(crate) clean_offset: i64,
    /// If its draft is still there, that is the segment which `segments` describes.
    pub(crate) last_swap: Option<Swap>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct SavedSegment {
    pub(crate) summary: Summary,
    pub(crate) stamp: IndexStamp,
    pub(crate) written_ms: i64,
}

pub(crate) enum Loaded {
    Intact(Checkpoint),
    Missing,
    Corrupt,
}

impl Checkpoint {
    pub(crate) fn load(disk: &Disk, dir: &Path) -> Result<Loaded> {
        let path = dir.join(CHECKPOINT_FILE);
        let Some(bytes) = disk.read(&path, MAX_BYTES)? else { return Ok(Loaded::Missing) };
        let checked = bytes
            .split_first_chunk()
            .filter(|(crc, rest)| u32::from_be_bytes(**crc) == crc32_iscsi(rest))
            .and_then(|(_, rest)| rest.split_first_chunk());
        let Some((version, body)) = checked else { return Ok(Loaded::Corrupt) };
        let version = u32::from_be_bytes(*version);
        if version > VERSION {
            let reason = format!(
                "has format version {version}, and this release reads up to {VERSION}. \
                 Upgrade Klamm"
            );
            return Err(LogError::Foreign { path, reason });
        }
        Ok(postcard::from_bytes(body).map_or(Loaded::Corrupt, Loaded::Intact))
    }

    pub(crate) fn save(&self, disk: &Disk, dir: &Path) -> Result<()> {
        let prefix = [[0; 4], VERSION.to_be_bytes()].concat();
        let encoded = postcard::to_extend(self, prefix).map_err(std::io::Error::other);
        let mut bytes = encoded.context("encode the checkpoint of", dir)?;
        let crc = crc32_iscsi(&bytes[4..]);
        bytes[..4].copy_from_slice(&crc.to_be_bytes());
        disk.replace(dir, CHECKPOINT_FILE, &bytes)
    }
}
