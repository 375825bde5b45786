//! A batch of appends in one call, in the layout of `ts/native/append-queue.ts`.

use std::sync::Arc;

use klamm_engine::{Append, Origin};
use klamm_log::AppendOptions;
use napi::Result;
use napi_derive::napi;

use super::borrowed::{self, Float64Array};
use super::results::{RESULT_FIELDS, write_append};
use super::transactions::verified;
use super::{NativeEngine, js_error};

/// Token, log, frame, position, length, leader epoch, source, transaction version, the high and
/// low half of the offset from which a transaction was verified, or -1, and the coordinator's epoch.
const APPEND_FIELDS: usize = 11;
const PRODUCER_WITH_ZSTD: i32 = 1;
const LEADER: i32 = 2;
/// In place of an error code: the result comes as a completion.
const LATER: f64 = f64::NAN;

#[napi]
impl NativeEngine {
    /// Makes the first `count` appends, each log's in their order and in as few writes as it can.
    /// Each has a row in `results`.
    #[napi(catch_unwind)]
    pub fn append(&self, fields: &[i32], count: u32, results: Float64Array) -> Result<()> {
        let rows = borrowed::rows::<_, APPEND_FIELDS>(fields, count as usize)?;
        let results = borrowed::rows_mut::<_, RESULT_FIELDS>(results, rows.len())?;
        self.with(|engine| {
            let mut appends = Vec::with_capacity(rows.len());
            for (row, result) in rows.iter().zip(&mut *results) {
                let [token, log, frame, position, length, leader_epoch, source, ..] = *row;
                let (frame, origin) = if source == LEADER {
                    (engine.peers.frame(frame as usize), Origin::Leader { leader_epoch })
                } else {
                    let zstd_allowed = source == PRODUCER_WITH_ZSTD;
                    let [.., version, high, low, coordinator_epoch] = *row;
                    let from_offset = i64::from(high) << 32 | i64::from(low as u32);
                    let verified = verified(from_offset, coordinator_epoch, version);
                    let options = AppendOptions { leader_epoch, zstd_allowed, verified };
                    (engine.requests.frame(frame as usize), Origin::Producer(options))
                };
                let frame = Some(Arc::clone(frame.map_err(js_error)?));
                let records = position as usize..position as usize + length as usize;
                appends
                    .push((log as usize, Append { token: token as u32, frame, records, origin }));
                result[0] = LATER;
            }
            let stored = |row: usize, info: &_| write_append(&mut results[row], info);
            engine.storage.append(appends, stored).map_err(js_error)
        })
    }
}
