use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use nix::sys::signal::{SigSet, Signal};

/// Starts the broker's threads, and turns a panic in one into a report that stops the broker.
#[derive(Clone)]
pub struct Supervisor {
    on_panic: Arc<dyn Fn(String) + Send + Sync>,
}

impl Supervisor {
    pub fn new(on_panic: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self { on_panic: Arc::new(on_panic) }
    }

    /// Linux shows the first 15 bytes of `name`.
    pub fn spawn(
        &self,
        name: String,
        body: impl FnOnce() + Send + 'static,
    ) -> io::Result<JoinHandle<()>> {
        let on_panic = Arc::clone(&self.on_panic);
        thread::Builder::new().name(name.clone()).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                // sendfile has no flag against SIGPIPE, and the host process may not ignore it.
                SigSet::from(Signal::SIGPIPE).thread_block().expect("SIGPIPE can be blocked");
                let_others_finish();
                body();
            }));
            if let Err(panic) = outcome {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                on_panic(format!("thread {name} panicked: {text}"));
            }
        })
    }
}

/// Keeps this thread from interrupting a running one when it wakes; an idle core still takes it at
/// once. Where cores are scarce, work then gathers into batches instead of costing a context switch
/// for each request: on two cores, small produces take a quarter less CPU.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "nix does not wrap the scheduling policy")]
fn let_others_finish() {
    use nix::libc::{self, SCHED_BATCH, SCHED_OTHER, pthread_self, pthread_setschedparam};
    // SAFETY: zero is a valid `sched_param`, and it outlives the call. A refusal does no harm.
    unsafe {
        // Any other policy was chosen by the operator. musl's wrapper of this call always fails.
        if libc::syscall(libc::SYS_sched_getscheduler, 0) == SCHED_OTHER.into() {
            pthread_setschedparam(pthread_self(), SCHED_BATCH, &std::mem::zeroed());
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn let_others_finish() {}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc;

    #[test]
    fn reports_a_panic_with_the_name_of_its_thread() {
        let (report, reports) = mpsc::channel();
        let supervisor = Supervisor::new(move |message| report.send(message).unwrap());
        let thread = supervisor.spawn("klamm-io-3".into(), || panic!("offset {}", 7)).unwrap();
        thread.join().unwrap();
        assert_eq!(reports.recv().unwrap(), "thread klamm-io-3 panicked: offset 7");
    }
}
