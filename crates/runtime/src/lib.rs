//! What every native part of the broker shares: its clock and its threads.

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("Klamm builds only on Linux and macOS; on Windows, build it inside WSL 2.");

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
