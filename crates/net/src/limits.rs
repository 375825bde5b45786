//! What a connection may take, as the operator has set it.

use std::collections::HashMap;
use std::net::IpAddr;

#[derive(Clone, Debug)]
pub struct NetworkLimits {
    /// Over all listeners.
    pub connections: ConnectionLimits,
    /// How far the brokers' own listener may pass that count, so that clients cannot keep them out.
    pub spare_broker_connections: usize,
    /// `max.connections.per.ip`.
    pub max_connections_per_ip: usize,
    /// `max.connections.per.ip.overrides`.
    pub per_ip_overrides: HashMap<IpAddr, usize>,
    /// `socket.request.max.bytes`.
    pub max_request_bytes: usize,
    /// `klamm.unsent.max.response.bytes`, for each listener.
    pub max_unsent_bytes: usize,
    pub timeouts: Timeouts,
    /// In the order in which they are bound.
    pub listeners: Vec<ListenerLimits>,
}

#[derive(Clone, Copy, Debug)]
pub struct ConnectionLimits {
    /// `max.connections`.
    pub max_open: usize,
    /// `max.connection.creation.rate`.
    pub max_per_second: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// `connections.max.idle.ms`.
    pub idle_ms: Option<u64>,
    /// `klamm.connection.setup.timeout.ms`.
    pub setup_ms: u64,
    /// `klamm.request.receive.timeout.ms`.
    pub receive_ms: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct ListenerLimits {
    pub connections: ConnectionLimits,
    /// It is set apart for other brokers.
    pub is_for_brokers: bool,
    /// A broker's client id is enough to give a first request the brokers' lane.
    pub trusts_client_id: bool,
    /// `sasl.server.max.receive.size`, where clients must log in.
    pub max_login_bytes: Option<usize>,
}
