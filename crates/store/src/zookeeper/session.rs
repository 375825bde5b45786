use std::cell::RefCell;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use async_io::Timer;
use futures::channel::mpsc::UnboundedReceiver;
use futures::future::{Either, select};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, select_biased};
use spawns_core::{Spawn, Task};
use zookeeper_client::{Client, Error, SaslOptions};

use super::mailbox::Mailbox;
use super::{Command, Event, Login, request};

/// How often in each session timeout the caller is asked for a sign of life.
const CHECKS_PER_TIMEOUT: u32 = 10;

const CONNECTION_LOST: &str = "the connection was lost";

/// The library spawns one task, which drives the connection. Polling it here takes the place of an
/// executor, and dropping it ends the connection before the library can make another.
#[derive(Default)]
struct Spawned(RefCell<Option<Task>>);

impl Spawn for Spawned {
    fn spawn(&self, task: Task) {
        self.0.replace(Some(task));
    }
}

pub(super) struct Ensemble {
    pub hosts: Vec<String>,
    pub login: Option<Login>,
    pub timeout: Duration,
}

struct Ending {
    cause: String,
    goodbye: bool,
}

impl Ending {
    fn abrupt(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), goodbye: false }
    }
}

pub(super) async fn run_each(
    mut ensemble: Ensemble,
    mut commands: UnboundedReceiver<Command>,
    mailbox: &Mailbox,
) {
    while let Some(command) = commands.next().await {
        if matches!(command, Command::Connect) {
            // The library asserts on what a server sends.
            let session = AssertUnwindSafe(run(&mut ensemble, &mut commands, mailbox));
            let cause = session.catch_unwind().await;
            let cause = cause.unwrap_or_else(|_| "its answer made no sense".into());
            mailbox.post(Event::Disconnected { cause });
        }
    }
}

/// Gives the cause of the session's end.
async fn run(
    ensemble: &mut Ensemble,
    commands: &mut UnboundedReceiver<Command>,
    mailbox: &Mailbox,
) -> String {
    let spawned = Spawned::default();
    let _scope = spawns_core::enter(&spawned);
    let client = match connect(ensemble).await {
        Ok(client) => client,
        Err(Error::NoHosts | Error::Timeout) => return "no server gave a session".into(),
        Err(error) => return cause_of(error),
    };
    let connection = Box::into_pin(spawned.0.take().expect("a client has a task").future);
    let (session_id, timeout) = (client.session_id().0, client.session_timeout());
    mailbox.post(Event::Connected { session_id, timeout });

    let mut state = client.state_watcher();
    let serving = Box::pin(serve(client, commands, mailbox));
    let Either::Left((ending, connection)) = select(serving, connection).await else {
        return CONNECTION_LOST.into();
    };
    if ending.goodbye {
        // With the client gone, the task closes the session.
        select(connection, Box::pin(state.changed())).await;
    }
    ending.cause
}

/// Tries each server once, and last the one that was just in use: if that has frozen, waiting for it
/// again would use up what is left of the old session. The library's own retries back off for seconds.
async fn connect(ensemble: &mut Ensemble) -> Result<Client, Error> {
    let Ensemble { hosts, login, timeout } = ensemble;
    let mut outcome = Err(Error::NoHosts);
    for _ in 0..hosts.len() {
        hosts.rotate_left(1);
        let mut connector = Client::connector().with_session_timeout(*timeout).with_fail_eagerly();
        if let Some(Login { username, password }) = login.clone() {
            connector = connector.with_sasl(SaslOptions::digest_md5(username, password));
        }
        outcome = connector.connect(&hosts[0]).await;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

/// The caller knows a denial by its first words.
fn cause_of(error: Error) -> String {
    match error {
        Error::AuthFailed => "access denied: the login is wrong or missing".into(),
        Error::NoAuth => "access denied: a node's ACL does not allow it".into(),
        // A server with no SASL answers a login with success, and then knows no user to name.
        Error::InvalidAcl => "access denied: the server takes no SASL logins".into(),
        other => other.to_string(),
    }
}

async fn serve(
    client: Client,
    commands: &mut UnboundedReceiver<Command>,
    mailbox: &Mailbox,
) -> Ending {
    let timeout = client.session_timeout();
    let mut state = client.state_watcher();
    let mut checks = Timer::interval(timeout / CHECKS_PER_TIMEOUT);
    let mut answers = FuturesUnordered::new();
    loop {
        select_biased! {
            _ = state.changed().fuse() => return Ending::abrupt(CONNECTION_LOST),
            (id, answer) = answers.select_next_some() => match answer {
                Ok(answer) => mailbox.post(Event::Answered { id, answer }),
                Err(error) => return Ending::abrupt(cause_of(error)),
            },
            command = commands.next() => match command {
                Some(Command::Send { id, request }) => {
                    answers.push(request::send(&client, request).map(move |answer| (id, answer)));
                }
                Some(Command::Disconnect { goodbye }) => {
                    return Ending { cause: "the session was ended".into(), goodbye };
                }
                Some(Command::Connect) | None => return Ending::abrupt("the session was replaced"),
            },
            _ = checks.next().fuse() => if mailbox.ring() >= timeout {
                let cause = "the broker's JavaScript thread was blocked for a session timeout";
                return Ending { cause: cause.into(), goodbye: true };
            },
        }
    }
}
