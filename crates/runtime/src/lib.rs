//! What every native part of the broker shares: its clock and its threads.

mod clock;
mod doorbell;
mod histogram;
mod pool;
mod threads;

pub use clock::Clock;
pub use doorbell::Doorbell;
pub use histogram::{Counts, Histogram, Snapshot};
pub use pool::{Pool, Submitter};
pub use threads::Supervisor;
