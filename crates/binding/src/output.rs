//! What Node cannot tell of standard output without writing to it.

use std::io::stdout;
use std::os::fd::AsFd;

use napi_derive::napi;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// Whether standard output is a pipe or a socket whose reader has gone.
#[napi(catch_unwind)]
pub fn is_output_closed() -> bool {
    let output = stdout();
    // macOS reports nothing of a descriptor unless some event is asked for.
    let mut polled = [PollFd::new(output.as_fd(), PollFlags::POLLOUT)];
    let gone = PollFlags::POLLERR | PollFlags::POLLHUP;
    poll(&mut polled, PollTimeout::ZERO).is_ok()
        && polled[0].revents().is_some_and(|events| events.intersects(gone))
}
