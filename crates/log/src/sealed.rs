//! A file that holds a CRC32C of the rest, a version, and a value in postcard's encoding. So a
//! change to the fields of any type in the value, or to their order, needs a new version.

use std::path::Path;

use crc_fast::crc32_iscsi;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::Disk;
use crate::error::{Context, LogError, Result};

/// Several times what the most producers and a million segments take.
const MAX_BYTES: u64 = 256 << 20;

pub(crate) enum Loaded<T> {
    Intact(T),
    Missing,
    Corrupt,
}

pub(crate) trait Sealed: Serialize + DeserializeOwned {
    const FILE: &str;
    const VERSION: u32;

    fn load(disk: &Disk, dir: &Path) -> Result<Loaded<Self>> {
        let path = dir.join(Self::FILE);
        let Some(bytes) = disk.read(&path, MAX_BYTES)? else { return Ok(Loaded::Missing) };
        let checked = bytes
            .split_first_chunk()
            .filter(|(crc, rest)| u32::from_be_bytes(**crc) == crc32_iscsi(rest))
            .and_then(|(_, rest)| rest.split_first_chunk());
        let Some((version, body)) = checked else { return Ok(Loaded::Corrupt) };
        let (version, supported) = (u32::from_be_bytes(*version), Self::VERSION);
        if version > supported {
            let reason = format!(
                "has format version {version}, and this release reads up to {supported}. \
                 Upgrade Klamm"
            );
            return Err(LogError::Foreign { path, reason });
        }
        // It only saves a scan. But what it vouched for was synced, so it does not count as missing.
        if version < supported {
            return Ok(Loaded::Corrupt);
        }
        Ok(postcard::from_bytes(body).map_or(Loaded::Corrupt, Loaded::Intact))
    }

    fn save(&self, disk: &Disk, dir: &Path) -> Result<()> {
        let prefix = [[0; 4], Self::VERSION.to_be_bytes()].concat();
        let encoded = postcard::to_extend(self, prefix).map_err(std::io::Error::other);
        let mut bytes = encoded.context("encode", &dir.join(Self::FILE))?;
        let crc = crc32_iscsi(&bytes[4..]);
        bytes[..4].copy_from_slice(&crc.to_be_bytes());
        disk.replace(dir, Self::FILE, &bytes)
    }
}
