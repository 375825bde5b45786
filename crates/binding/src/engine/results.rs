//! Writes a job's result into the array that `ts/native/job-result.ts` reads.

use klamm_engine::{Done, Storage};
use klamm_log::{AppendInfo, FileSlice, LogError, Offsets};

use super::NativeEngine;

const ERROR_CODE: usize = 0;
/// Log start, log end, high watermark, last stable offset, synced offset, last epoch, and first
/// unstable offset or -1.
const OFFSETS: usize = 1;
/// What only one kind of job yields.
const DETAILS: usize = 8;
pub(super) const RESULT_FIELDS: usize = 13;

type ResultRow = [f64; RESULT_FIELDS];

impl NativeEngine {
    pub(super) fn write_result(
        &self,
        result: Result<Done, LogError>,
        storage: &mut Storage,
        results: &mut ResultRow,
    ) {
        results[ERROR_CODE] = result.as_ref().err().map_or(0, LogError::code).into();
        match result {
            Ok(Done::Opened(log)) => write(results, DETAILS, [storage.adopt_log(log) as i64]),
            Ok(Done::Offsets(offsets)) => write_offsets(results, &offsets),
            Ok(Done::Appended(info)) => write_append(results, &info),
            Ok(Done::Read(read)) => {
                write_offsets(results, &read.offsets);
                let bytes = read.slice.as_ref().map_or(0, FileSlice::len) as i64;
                let range = read.slice.map_or(0, |slice| storage.hold_range(slice)) as i64;
                let (stopped, aborted) = (read.stopped_at_segment_end.into(), read.aborted);
                write(results, DETAILS, [range, bytes, stopped, aborted.len() as i64]);
                if !aborted.is_empty() {
                    *self.last_value.borrow_mut() = Some(Box::new(aborted));
                }
            }
            Ok(Done::Found(found)) => {
                let found = found.map(|at| [at.offset, at.timestamp_ms, at.leader_epoch.into()]);
                write(results, DETAILS, found.unwrap_or([-1; 3]));
            }
            Ok(Done::Value(value)) => *self.last_value.borrow_mut() = Some(value),
            Err(error) => *self.last_error.borrow_mut() = Some(error),
        }
    }
}

pub(super) fn write_append(results: &mut ResultRow, info: &AppendInfo) {
    let AppendInfo { base_offset, last_offset, log_append_time_ms, sync_due, write_end, .. } =
        *info;
    results[ERROR_CODE] = 0.0;
    write_offsets(results, &info.offsets);
    write(
        results,
        DETAILS,
        [base_offset, last_offset, log_append_time_ms, sync_due.into(), write_end],
    );
}

fn write_offsets(results: &mut ResultRow, offsets: &Offsets) {
    let Offsets { log_start, log_end, high_watermark, last_stable, synced, last_epoch, .. } =
        *offsets;
    let first_unstable = offsets.first_unstable.unwrap_or(-1);
    write(
        results,
        OFFSETS,
        [
            log_start,
            log_end,
            high_watermark,
            last_stable,
            synced,
            last_epoch.into(),
            first_unstable,
        ],
    );
}

fn write<const N: usize>(results: &mut ResultRow, at: usize, values: [i64; N]) {
    results[at..][..N].copy_from_slice(&values.map(|value| value as f64));
}
