//! Typed arrays that a call writes into. They are aliases because `#[napi]` takes a spelled-out
//! `&mut` for a class, and they have these names because it derives the TypeScript type from them.

pub(super) type Float64Array<'call> = &'call mut [f64];
pub(super) type Uint8Array<'call> = &'call mut [u8];
