//! The only crate that knows N-API. It converts, and decides nothing.

pub mod engine;
pub mod store;
pub mod zookeeper;
