//! The version of redb's own file format. redb reports a newer one as corruption, whose cure is
//! to give up the file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::StoreError;

const FORMAT_VERSION: u8 = 3;
const MAGIC: &[u8] = b"redb\x1a\x0a\xa9\x0d\x0a";

/// Each of the header's two commit slots begins with the version.
const SLOTS_AT: [usize; 2] = [64, 192];

/// Tells a file that is too new from one that is damaged, in which the slots would not agree.
pub(crate) fn explain(path: &Path, error: StoreError) -> StoreError {
    let mut header = [0; SLOTS_AT[1] + 1];
    let is_redb = matches!(error, StoreError::Damaged(_))
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.starts_with(MAGIC);
    match SLOTS_AT.map(|at| header[at]) {
        // Erased flash reads as all ones.
        [found, other] if is_redb && found == other && found > FORMAT_VERSION && found != 0xff => {
            StoreError::NewerFormat { found, supported: FORMAT_VERSION }
        }
        _ => error,
    }
}
