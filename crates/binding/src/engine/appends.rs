//! A batch of appends in one call, in the layout of `ts/native/append-queue.ts`.

use std::sync::Arc;

use klamm_engine::{Append, Origin};
use klamm_log::AppendOptions;
use napi::Result;
use napi_derive::napi;

use super::borrowed::Float64Array;
use super::results::{RESULT_FIELDS, write_append};
use super::{NativeEngine, js_error};

/// Log, frame, position, length, leader epoch and source.
const APPEND_FIELDS: usize = 6;
const PRODUCER_WITH_ZSTD: i32 = 1;
const LEADER: i32 = 2;
/// In place of an error code: the result comes as a completion.
const LATER: f64 = f64::NAN;

#[napi]
impl NativeEngine {
    /// Makes the first `count` appends, each log's in their order and in as few writes as it can.
    /// Their tokens count from `first_token`, and each has a row in `results`.
    #[napi(catch_unwind)]
    pub fn append(
        &self,
        first_token: u32,
        fields: &[i32],
        count: u32,
        results: Float64Array,
    ) -> Result<()> {
        let rows = &fields.as_chunks::<APPEND_FIELDS>().0[..count as usize];
        let results = results.as_chunks_mut::<RESULT_FIELDS>().0;
        let mut order: Vec<(i32, u32)> = rows.iter().map(|row| row[0]).zip(0..).collect();
        order.sort_unstable();
        let mut appends = Vec::new();
        self.with(|engine| {
            for of_log in order.chunk_by(|a, b| a.0 == b.0) {
                for &(_, row) in of_log {
                    let [_, frame, position, length, leader_epoch, source] = rows[row as usize];
                    let (frame, origin) = if source == LEADER {
                        (engine.peers.frame(frame as usize), Origin::Leader { leader_epoch })
                    } else {
                        let zstd_allowed = source == PRODUCER_WITH_ZSTD;
                        let options = AppendOptions { leader_epoch, zstd_allowed };
                        (engine.requests.frame(frame as usize), Origin::Producer(options))
                    };
                    let frame = Arc::clone(frame.map_err(js_error)?);
                    let records = position as usize..position as usize + length as usize;
                    appends.push(Append { token: first_token + row, frame, records, origin });
                    results[row as usize][0] = LATER;
                }
                let stored = |token: u32, info: &_| {
                    write_append(&mut results[(token - first_token) as usize], info);
                };
                engine
                    .storage
                    .append(of_log[0].0 as usize, &mut appends, stored)
                    .map_err(js_error)?;
            }
            Ok(())
        })
    }
}
