//! Typed arrays that a call borrows. JavaScript decides their lengths, and a detached one is empty,
//! so each call takes the part that it needs through here before it changes anything.

use std::ops::Range;

use napi::{Error, Result};

use super::js_error;

// Aliases, because `#[napi]` takes a spelled-out `&mut` for a class. They have these names because
// it derives the TypeScript type from them.
pub(super) type Float64Array<'call> = &'call mut [f64];
pub(super) type Uint8Array<'call> = &'call mut [u8];

pub(super) fn part<T>(array: &[T], range: Range<usize>) -> Result<&[T]> {
    array.get(range).ok_or_else(too_short)
}

pub(super) fn rows<T, const FIELDS: usize>(array: &[T], count: usize) -> Result<&[[T; FIELDS]]> {
    part(array.as_chunks().0, 0..count)
}

/// All of its rows, which must be at least `count`.
pub(super) fn rows_mut<T, const FIELDS: usize>(
    array: &mut [T],
    count: usize,
) -> Result<&mut [[T; FIELDS]]> {
    let rows = array.as_chunks_mut().0;
    if rows.len() < count { Err(too_short()) } else { Ok(rows) }
}

pub(super) fn row_mut<T, const FIELDS: usize>(array: &mut [T]) -> Result<&mut [T; FIELDS]> {
    array.first_chunk_mut().ok_or_else(too_short)
}

#[cold]
fn too_short() -> Error {
    js_error("a typed array is too short for this call, or detached")
}
