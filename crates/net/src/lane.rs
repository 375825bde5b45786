/// How the client id of a request from another broker begins: see `ts/native/peers.ts`.
const BROKER_CLIENT_ID: &[u8] = b"klamm-broker-";
/// After the size, API key, version, correlation id and the length of the client id.
const CLIENT_ID_POSITION: usize = 14;

/// The two shares of the request queue. Each has its own room.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lane {
    /// Drained first, or a flood of produces would starve the fetches that it waits for.
    Brokers,
    Clients,
}

impl Lane {
    pub(crate) const ALL: [Self; 2] = [Self::Brokers, Self::Clients];

    /// For a connection's first request, before any handler has seen who sent it.
    pub(crate) fn claimed_by(first_bytes: &[u8]) -> Self {
        let client_id = first_bytes.get(CLIENT_ID_POSITION..).unwrap_or_default();
        if client_id.starts_with(BROKER_CLIENT_ID) { Self::Brokers } else { Self::Clients }
    }
}
