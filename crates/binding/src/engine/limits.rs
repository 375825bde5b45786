//! The limits on connections, as `ts/native/limit-options.ts` gives them.

use std::collections::HashMap;
use std::net::ToSocketAddrs;

use klamm_net::{ConnectionLimits, ListenerLimits, NetworkLimits, Timeouts};
use napi::{Error, Result};
use napi_derive::napi;

#[napi(object, object_to_js = false)]
pub struct LimitOptions {
    pub max_connections: u32,
    pub max_connection_rate: u32,
    pub max_connections_per_ip: u32,
    pub per_ip_overrides: Vec<HostLimit>,
    pub max_request_bytes: u32,
    pub max_unsent_bytes: f64,
    /// Negative for never.
    pub max_idle_ms: f64,
    pub setup_timeout_ms: u32,
    pub receive_timeout_ms: u32,
    /// In the order in which they will be bound.
    pub listeners: Vec<ListenerLimitOptions>,
}

#[napi(object, object_to_js = false)]
pub struct HostLimit {
    pub host: String,
    pub max_connections: u32,
}

#[napi(object, object_to_js = false)]
pub struct ListenerLimitOptions {
    pub max_connections: u32,
    pub max_connection_rate: u32,
    pub is_for_brokers: bool,
    pub trusts_client_id: bool,
    /// Set where clients must log in.
    pub max_login_bytes: Option<u32>,
}

impl TryFrom<LimitOptions> for NetworkLimits {
    type Error = Error;

    fn try_from(options: LimitOptions) -> Result<Self> {
        let mut per_ip_overrides = HashMap::new();
        for HostLimit { host, max_connections } in options.per_ip_overrides {
            let addresses = (host.as_str(), 0).to_socket_addrs().map_err(|error| {
                Error::from_reason(format!(
                    "max.connections.per.ip.overrides names {host}, which cannot be resolved ({error}); correct it or give an address"
                ))
            })?;
            per_ip_overrides.extend(addresses.map(|it| (it.ip(), max_connections as usize)));
        }
        Ok(Self {
            connections: connection_limits(options.max_connections, options.max_connection_rate),
            // The engine takes these from the open-file limit.
            spare_broker_connections: 0,
            max_connections_per_ip: options.max_connections_per_ip as usize,
            per_ip_overrides,
            max_request_bytes: options.max_request_bytes as usize,
            max_unsent_bytes: options.max_unsent_bytes as usize,
            timeouts: Timeouts {
                idle_ms: (options.max_idle_ms >= 0.0).then_some(options.max_idle_ms as u64),
                setup_ms: options.setup_timeout_ms.into(),
                receive_ms: options.receive_timeout_ms.into(),
            },
            listeners: options.listeners.into_iter().map(Into::into).collect(),
        })
    }
}

impl From<ListenerLimitOptions> for ListenerLimits {
    fn from(options: ListenerLimitOptions) -> Self {
        Self {
            connections: connection_limits(options.max_connections, options.max_connection_rate),
            is_for_brokers: options.is_for_brokers,
            trusts_client_id: options.trusts_client_id,
            max_login_bytes: options.max_login_bytes.map(|bytes| bytes as usize),
        }
    }
}

fn connection_limits(max_open: u32, max_per_second: u32) -> ConnectionLimits {
    ConnectionLimits { max_open: max_open as usize, max_per_second: max_per_second as usize }
}
