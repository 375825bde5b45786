//! Joins the network, the logs and the I/O threads behind one object that the handlers' thread
//! owns. Handlers name requests, logs and file ranges by number; the bytes stay here.

mod appender;
mod completions;
mod disk_speed;
mod engine;
mod envelope;
mod open_files;
mod peers;
mod requests;
mod storage;

pub use appender::{Append, Origin};
pub use completions::{Completion, Done};
pub use engine::{Engine, EngineConfig, EngineError};
pub use envelope::{Malformed, for_each_request_part, for_each_response_part};
pub use peers::{Peers, TakenEvent};
pub use requests::{Requests, Taken};
pub use storage::{Lane, Storage};
