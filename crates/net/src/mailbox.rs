use std::mem;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::Sender;

use klamm_runtime::Doorbell;
use mio::Waker;
use mio::net::TcpStream;
use parking_lot::Mutex;

use crate::Reply;
use crate::admission::ConnectionPermit;
use crate::connection::Connection;
use crate::lane::Lane;

pub(crate) enum Command {
    Adopt(TcpStream, SocketAddr, ConnectionPermit),
    Reply(Reply),
    /// Another thread wrote to this connection and left work for its processor.
    Resume(Arc<Connection>),
    RoomInQueue(Lane),
    /// Closes the brokers' connections, or all others. The sender is dropped once that is done.
    Close {
        of_brokers: bool,
        done: Sender<()>,
    },
    Stop,
}

/// A processor's response queue. Each command stands for an admitted request or an accepted
/// connection, which bounds it.
pub(crate) struct Mailbox {
    /// `None` once the processor has ended.
    commands: Mutex<Option<Vec<Command>>>,
    pub(crate) doorbell: Doorbell,
    /// The time that its processor has spent outside the wait for events.
    pub(crate) busy_ns: AtomicU64,
}

impl Mailbox {
    pub(crate) fn new(waker: Waker) -> Self {
        // Waking fails only when the descriptor is bad, and the waker owns it.
        let doorbell = Doorbell::new(move || drop(waker.wake()));
        Self { commands: Mutex::new(Some(Vec::new())), doorbell, busy_ns: AtomicU64::new(0) }
    }

    /// Queues without waking the processor, so that a batch costs one wake-up.
    pub(crate) fn put(&self, more: Vec<Command>) {
        if !more.is_empty()
            && let Some(commands) = &mut *self.commands.lock()
        {
            commands.extend(more);
        }
    }

    pub(crate) fn send(&self, command: Command) {
        self.put(vec![command]);
        self.doorbell.ring();
    }

    pub(crate) fn announce_room(&self, lane: Lane) {
        self.send(Command::RoomInQueue(lane));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.commands.lock().as_ref().is_none_or(Vec::is_empty)
    }

    pub(crate) fn queued_replies(&self) -> usize {
        let commands = self.commands.lock();
        commands.iter().flatten().filter(|command| matches!(command, Command::Reply(_))).count()
    }

    /// Swaps the waiting commands into `taken`, which must be empty.
    pub(crate) fn take(&self, taken: &mut Vec<Command>) {
        if let Some(commands) = &mut *self.commands.lock() {
            mem::swap(commands, taken);
        }
    }

    /// Commands refer to connections, which refer to this mailbox: kept, they would leak.
    pub(crate) fn close(&self) {
        let abandoned = self.commands.lock().take();
        drop(abandoned);
    }
}
