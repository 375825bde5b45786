//! The only crate that knows N-API. It converts, and decides nothing.

pub mod engine;
pub mod output;
mod packing;
pub mod record_batches;
pub mod store;
pub mod zookeeper;
