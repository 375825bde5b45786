use serde::{Deserialize, Serialize};

use super::OpenError;
use crate::disk::Disk;
use crate::error::{Context, Result};

const IDENTITY_FILE: &str = "klamm.json";
const MAX_BYTES: u64 = 64 << 10;

/// The version of the folder's layout, and of every file in it that has no version of its own.
const FORMAT_VERSION: u64 = 1;

/// Whose data a folder holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Identity {
    version: u64,
    pub(super) node_id: i32,
    pub(super) cluster_id: Option<String>,
}

/// The one field that every later format keeps.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Identity {
    pub(super) fn new(node_id: i32) -> Self {
        Self { version: FORMAT_VERSION, node_id, cluster_id: None }
    }

    pub(super) fn load(disk: &Disk) -> Result<Option<Self>, OpenError> {
        let path = disk.root.join(IDENTITY_FILE);
        let Some(bytes) = disk.read(&path, MAX_BYTES)? else { return Ok(None) };
        let damaged = |cause: serde_json::Error| OpenError::DamagedIdentity {
            path: path.clone(),
            reason: cause.to_string(),
        };
        let Versioned { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if version > FORMAT_VERSION {
            let path = disk.root.clone();
            return Err(OpenError::NewerFormat { path, version, supported: FORMAT_VERSION });
        }
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    pub(super) fn save(self, disk: &Disk) -> Result<Self> {
        let json = serde_json::to_string(&self).map_err(std::io::Error::from);
        let json = json.context("encode the identity of", &disk.root)? + "\n";
        disk.replace(&disk.root, IDENTITY_FILE, json.as_bytes())?;
        Ok(self)
    }
}
