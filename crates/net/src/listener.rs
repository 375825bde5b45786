use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use mio::net::TcpListener;
use nix::errno::Errno;
use socket2::{Domain, Socket, Type};

use crate::ServerTls;

/// How often a port that the kernel chose for IPv4 may turn out to be taken for IPv6.
const FREE_PORT_ATTEMPTS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct SocketOptions {
    pub backlog: i32,
    /// `None` leaves the size to the kernel's own tuning.
    pub send_buffer_bytes: Option<usize>,
    pub receive_buffer_bytes: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("port {0} is in use; stop the process that holds it, or choose another port")]
    PortInUse(u16),
    #[error("port {0} needs privileges that this user lacks; choose a port above 1023")]
    NotPermitted(u16),
    #[error("its host is not an address of this machine; correct it in listeners")]
    ForeignHost,
    #[error("its host cannot be resolved ({0}); correct it in listeners")]
    UnknownHost(io::Error),
    #[error("{0}")]
    Other(io::Error),
}

/// A bound port. Clients that connect wait in its backlog until the server starts.
pub struct Listener {
    pub(crate) sockets: Vec<TcpListener>,
    port: u16,
    pub tls: Option<ServerTls>,
}

impl Listener {
    /// An empty host means every interface, and `localhost` both loopback addresses. Port 0 picks
    /// a free port.
    pub fn bind(host: &str, port: u16, options: SocketOptions) -> Result<Self, BindError> {
        let addresses = match host {
            "" | "0.0.0.0" => vec![Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()],
            "::" => vec![Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()],
            "localhost" => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            _ => {
                let resolved = (host, port).to_socket_addrs().map_err(BindError::UnknownHost)?;
                resolved.take(1).map(|address| address.ip()).collect()
            }
        };
        let mut attempts_left = if port == 0 { FREE_PORT_ATTEMPTS } else { 1 };
        loop {
            attempts_left -= 1;
            return Err(match Self::bind_all(&addresses, port, options) {
                Ok(listener) => return Ok(listener),
                Err(error) => match error.kind() {
                    ErrorKind::AddrInUse if attempts_left > 0 => continue,
                    ErrorKind::AddrInUse => BindError::PortInUse(port),
                    ErrorKind::PermissionDenied => BindError::NotPermitted(port),
                    ErrorKind::AddrNotAvailable => BindError::ForeignHost,
                    _ => BindError::Other(error),
                },
            });
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    fn bind_all(addresses: &[IpAddr], port: u16, options: SocketOptions) -> io::Result<Self> {
        let mut listener = Self { sockets: Vec::new(), port, tls: None };
        for &address in addresses {
            match listen(SocketAddr::new(address, listener.port), options) {
                Ok(socket) => {
                    listener.port = socket.local_addr()?.port();
                    listener.sockets.push(socket);
                }
                // Many containers have no IPv6.
                Err(error) if !listener.sockets.is_empty() && is_missing_family(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(listener)
    }
}

pub(crate) fn is_missing_family(error: &io::Error) -> bool {
    let errno = error.raw_os_error().map(Errno::from_raw);
    matches!(errno, Some(Errno::EAFNOSUPPORT | Errno::EADDRNOTAVAIL))
}

/// Accepted sockets inherit these options.
fn listen(address: SocketAddr, options: SocketOptions) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_keepalive(true)?;
    options.send_buffer_bytes.map_or(Ok(()), |bytes| socket.set_send_buffer_size(bytes))?;
    options.receive_buffer_bytes.map_or(Ok(()), |bytes| socket.set_recv_buffer_size(bytes))?;
    socket.bind(&address.into())?;
    socket.listen(options.backlog)?;
    Ok(TcpListener::from_std(socket.into()))
}
