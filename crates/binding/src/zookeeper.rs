//! The ZooKeeper client. No call blocks: answers are taken after a wake-up.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use klamm_store::zookeeper::{
    Answer, Command, Event, Login, Operation, Refusal, Request, ZooKeeper,
};
use napi::bindgen_prelude::{Buffer, Function, Uint8Array};
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi::{Env, Error, Result};
use napi_derive::napi;

#[napi(discriminant_case = "camelCase", object_to_js = false)]
pub enum ZooKeeperOperation {
    Check {
        path: String,
        version: Option<i32>,
    },
    Create {
        path: String,
        data: Option<Uint8Array>,
        ephemeral: Option<bool>,
        private: Option<bool>,
    },
    Set {
        path: String,
        data: Option<Uint8Array>,
        version: Option<i32>,
    },
    Delete {
        path: String,
        version: Option<i32>,
    },
}

#[napi(discriminant_case = "camelCase", object_to_js = false)]
pub enum ZooKeeperRequest {
    Get { path: String },
    List { path: String },
    WatchNode { path: String },
    WatchChildren { path: String },
    Sync,
    Protect { path: String },
    Write { operations: Vec<ZooKeeperOperation> },
}

/// Session ids are in hexadecimal, as ZooKeeper's own tools show them.
#[napi(discriminant_case = "camelCase", object_from_js = false)]
pub enum ZooKeeperEvent {
    Connected { session_id: String, timeout_ms: u32 },
    Disconnected { cause: String },
    Done { id: u32 },
    Node { id: u32, data: Buffer, version: i32, owner: String },
    Children { id: u32, names: Vec<String> },
    NoNode { id: u32, index: u32 },
    NodeExists { id: u32, index: u32 },
    BadVersion { id: u32, index: u32 },
}

#[napi(object, object_to_js = false)]
pub struct ZooKeeperLogin {
    pub username: String,
    pub password: String,
}

#[napi]
pub struct NativeZooKeeper {
    /// `None` once stopped. Shared with the hook that stops it if its caller's thread ends first.
    client: Rc<RefCell<Option<ZooKeeper>>>,
}

#[napi]
impl NativeZooKeeper {
    /// `wake` asks for a call of `takeEvents`, and keeps the thread alive until `stop`.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: Env,
        hosts: Vec<String>,
        login: Option<ZooKeeperLogin>,
        timeout_ms: u32,
        wake: Function<(), ()>,
    ) -> Result<Self> {
        let wake = wake.build_threadsafe_function().build()?;
        let wake = move || {
            wake.call((), ThreadsafeFunctionCallMode::NonBlocking);
        };
        let login = login.map(|ZooKeeperLogin { username, password }| Login { username, password });
        let client =
            ZooKeeper::start(hosts, login, Duration::from_millis(timeout_ms.into()), wake)?;
        let client = Rc::new(RefCell::new(Some(client)));
        // Hooks run last first, so our thread is joined before Node frees what `wake` calls.
        env.add_env_cleanup_hook(Rc::downgrade(&client), |client| {
            drop(client.upgrade().and_then(|client| client.take()));
        })?;
        Ok(Self { client })
    }

    #[napi(catch_unwind)]
    pub fn connect(&self) -> Result<()> {
        self.command(Command::Connect)
    }

    #[napi(catch_unwind)]
    pub fn send(&self, id: u32, request: ZooKeeperRequest) -> Result<()> {
        self.command(Command::Send { id, request: request.into() })
    }

    #[napi(catch_unwind)]
    pub fn disconnect(&self, goodbye: bool) -> Result<()> {
        self.command(Command::Disconnect { goodbye })
    }

    #[napi(catch_unwind)]
    pub fn take_events(&self) -> Vec<ZooKeeperEvent> {
        let events = self.client.borrow().as_ref().map(ZooKeeper::take_events);
        events.into_iter().flatten().map(Into::into).collect()
    }

    /// Joins the thread, with no goodbye to the server.
    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.client.take();
    }

    fn command(&self, command: Command) -> Result<()> {
        let client = self.client.borrow();
        let client = client.as_ref().ok_or_else(|| Error::from_reason("the client has stopped"))?;
        Ok(client.command(command)?)
    }
}

impl From<ZooKeeperOperation> for Operation {
    fn from(operation: ZooKeeperOperation) -> Self {
        let copy = |data: Option<Uint8Array>| data.map(|data| data.to_vec()).unwrap_or_default();
        match operation {
            ZooKeeperOperation::Check { path, version } => Self::Check { path, version },
            ZooKeeperOperation::Create { path, data, ephemeral, private } => Self::Create {
                path,
                data: copy(data),
                ephemeral: ephemeral == Some(true),
                private: private == Some(true),
            },
            ZooKeeperOperation::Set { path, data, version } => {
                Self::Set { path, data: copy(data), version }
            }
            ZooKeeperOperation::Delete { path, version } => Self::Delete { path, version },
        }
    }
}

impl From<ZooKeeperRequest> for Request {
    fn from(request: ZooKeeperRequest) -> Self {
        match request {
            ZooKeeperRequest::Get { path } => Self::Get(path),
            ZooKeeperRequest::List { path } => Self::List(path),
            ZooKeeperRequest::WatchNode { path } => Self::WatchNode(path),
            ZooKeeperRequest::WatchChildren { path } => Self::WatchChildren(path),
            ZooKeeperRequest::Protect { path } => Self::Protect(path),
            ZooKeeperRequest::Sync => Self::Sync,
            ZooKeeperRequest::Write { operations } => {
                Self::Write(operations.into_iter().map(Into::into).collect())
            }
        }
    }
}

impl From<Event> for ZooKeeperEvent {
    fn from(event: Event) -> Self {
        match event {
            Event::Connected { session_id, timeout } => Self::Connected {
                session_id: format!("{session_id:#x}"),
                timeout_ms: timeout.as_millis() as u32,
            },
            Event::Disconnected { cause } => Self::Disconnected { cause },
            Event::Answered { id, answer } => match answer {
                Answer::Done => Self::Done { id },
                Answer::Node { data, version, owner } => {
                    Self::Node { id, data: data.into(), version, owner: format!("{owner:#x}") }
                }
                Answer::Children(names) => Self::Children { id, names },
                Answer::Refused { refusal, index } => {
                    let index = index as u32;
                    match refusal {
                        Refusal::NoNode => Self::NoNode { id, index },
                        Refusal::NodeExists => Self::NodeExists { id, index },
                        Refusal::BadVersion => Self::BadVersion { id, index },
                    }
                }
            },
        }
    }
}
