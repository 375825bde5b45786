//! Whole batches, copied from and to JavaScript for the test kit. No request takes this way.

use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::{NativeEngine, js_error};

#[napi]
impl NativeEngine {
    /// It is checked as a producer's is.
    #[napi(catch_unwind)]
    pub fn append_batch(&self, token: u32, log: u32, epoch: i32, batch: &[u8]) -> Result<()> {
        self.with(|engine| {
            let batch = batch.to_vec();
            engine.storage.append_batch(token, log as usize, batch, epoch).map_err(js_error)
        })
    }

    /// Lets go of a range that was read, and gives its bytes. Reading has put them in the page cache.
    #[napi(catch_unwind)]
    pub fn copy_range(&self, range: u32) -> Result<Buffer> {
        self.with(|engine| {
            let range = engine.storage.take_range(range as usize).map_err(js_error)?;
            let mut bytes = vec![0; range.size() as usize];
            range.read_at(0, &mut bytes).map_err(js_error)?;
            Ok(bytes.into())
        })
    }
}
