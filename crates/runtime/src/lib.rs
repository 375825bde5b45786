//! What every native part of the broker shares: its clock and its threads.

mod clock;

pub use clock::Clock;
