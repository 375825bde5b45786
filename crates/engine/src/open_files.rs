//! How many descriptors this process may have open.

use std::io;

#[cfg(target_os = "linux")]
pub(crate) fn limit() -> io::Result<usize> {
    use nix::sys::resource::{Resource, getrlimit};
    Ok(getrlimit(Resource::RLIMIT_NOFILE)?.0 as usize)
}

/// macOS lets Node raise the resource limit far above `kern.maxfilesperproc`, and then enforces the
/// lower of the two.
#[cfg(target_os = "macos")]
#[expect(unsafe_code, reason = "nix does not wrap getdtablesize")]
pub(crate) fn limit() -> io::Result<usize> {
    // SAFETY: the call takes no arguments.
    Ok(nix::errno::Errno::result(unsafe { nix::libc::getdtablesize() })? as usize)
}
