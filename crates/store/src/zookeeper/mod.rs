//! A ZooKeeper client on a thread of its own, so that its heartbeats do not wait for the caller.
//! It keeps at most one session, which ends with its connection: the caller decides what follows.

mod mailbox;
mod request;
mod session;

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use futures::channel::{mpsc, oneshot};
use futures::future::select;
use klamm_runtime::Supervisor;

use mailbox::Mailbox;
pub use request::{Answer, Operation, Refusal, Request};

/// For SASL's DIGEST-MD5.
#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: String,
}

pub enum Command {
    /// Starts a new session. One `Event::Disconnected` follows, sooner or later.
    Connect,
    /// Requests reach the server in order. One that finds no session is dropped.
    Send { id: u32, request: Request },
    /// Without a goodbye, the session's ephemeral nodes stay until it expires.
    Disconnect { goodbye: bool },
}

pub enum Event {
    /// `timeout` is what the server granted, which may differ from what was asked.
    Connected {
        session_id: i64,
        timeout: Duration,
    },
    Answered {
        id: u32,
        answer: Answer,
    },
    /// No request is answered after this. An unanswered write may or may not have landed.
    Disconnected {
        cause: String,
    },
}

/// Dropping it joins its thread at once, with no goodbye to the server.
pub struct ZooKeeper {
    commands: mpsc::UnboundedSender<Command>,
    mailbox: Arc<Mailbox>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl ZooKeeper {
    /// Each of `hosts` is `host:port`. Each call of `wake` asks for a call of `take_events`. A
    /// caller that does not come for a session timeout is wedged, and loses its session.
    pub fn start(
        hosts: Vec<String>,
        login: Option<Login>,
        session_timeout: Duration,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (commands, received) = mpsc::unbounded();
        let (stop, stopped) = oneshot::channel();
        let mailbox = Arc::new(Mailbox::new(wake));
        let (for_panic, for_thread) = (Arc::clone(&mailbox), Arc::clone(&mailbox));
        let supervisor =
            Supervisor::new(move |cause| for_panic.post(Event::Disconnected { cause }));
        let thread = supervisor.spawn("klamm-zookeeper".into(), move || {
            let ensemble = session::Ensemble { hosts, login, timeout: session_timeout };
            let sessions = session::run_each(ensemble, received, &for_thread);
            async_io::block_on(select(stopped, Box::pin(sessions)));
        })?;
        Ok(Self { commands, mailbox, running: Some((stop, thread)) })
    }

    /// The caller bounds the queue, by waiting for answers.
    pub fn command(&self, command: Command) -> io::Result<()> {
        self.commands.unbounded_send(command).map_err(|_| io::Error::other("its thread has ended"))
    }

    pub fn take_events(&self) -> Vec<Event> {
        self.mailbox.take()
    }
}

impl Drop for ZooKeeper {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _the_supervisor_reports_panics = thread.join();
        }
    }
}
