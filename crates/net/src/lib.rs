//! The network layer: acceptors, processors, and the bounded queue between them and the handlers.
//!
//! A request goes acceptor → processor → [`RequestChannel`] → handler, and its [`Reply`] goes back
//! through that processor's response queue to the socket. The [`Dialer`] makes the connections
//! that go the other way.

mod acceptor;
mod admission;
mod buffers;
mod capacity;
mod channel;
mod connection;
mod fair_queue;
mod frame;
mod framer;
#[cfg(feature = "fuzzing")]
mod fuzzing;
mod lane;
mod limits;
mod listener;
mod mailbox;
mod metrics;
mod outbound;
mod outbox;
mod patience;
mod pipeline;
mod processor;
mod reply;
mod server;
mod socket;
mod tls;
mod transport;

pub use capacity::QueueLimits;
pub use channel::{Inbound, Notice, Request, RequestChannel};
pub use frame::{Frame, PRODUCE_API_KEY};
#[cfg(feature = "fuzzing")]
pub use fuzzing::frame_requests;
pub use limits::{ConnectionLimits, ListenerLimits, NetworkLimits, Timeouts};
pub use listener::{BindError, Listener, SocketOptions};
pub use metrics::{ApiTimes, RequestMetrics, Stages};
pub use outbound::{Closure, Dialer, PeerEvent, PeerId};
pub use reply::{Action, FileRange, Reply, Responder, Response, send_replies};
pub use server::{NetworkConfig, SocketServer};
pub use tls::{
    ClientAuth, ClientTls, Pkcs12Store, ServerTls, TlsError, TlsSettings, read_pkcs12, subject_of,
};
