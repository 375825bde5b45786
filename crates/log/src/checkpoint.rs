//! A partition's recovery point, with everything that a scan up to that point would find.

use serde::{Deserialize, Serialize};

use crate::epochs::LeaderEpochs;
use crate::log::Swap;
use crate::producers::Producers;
use crate::sealed::Sealed;
use crate::segment::{IndexStamp, Summary};
use crate::transactions::Transactions;

#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// All of them are synced up to their size. The last one's end is the recovery point.
    pub(crate) segments: Vec<SavedSegment>,
    pub(crate) epochs: LeaderEpochs,
    pub(crate) producers: Producers,
    pub(crate) transactions: Transactions,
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

impl Sealed for Checkpoint {
    const FILE: &str = "klamm.checkpoint";
    const VERSION: u32 = 2;
}
