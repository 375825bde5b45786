//! A non-blocking socket, in plain text or under TLS.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::sync::Arc;

use anyhow::{Context, Result};
use mio::net::TcpStream;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore};

use crate::job::Tls;

/// rustls asks for 4 KiB at a time, which would cost a system call each.
const TLS_READ_BYTES: usize = 128 << 10;

pub(crate) struct Stream {
    /// Without TLS its buffer has no room, so reads go straight through.
    socket: BufReader<TcpStream>,
    tls: Option<ClientConnection>,
}

impl Stream {
    /// Blocks until the handshake is over.
    pub(crate) fn open(address: &str, tls: Option<&Tls>) -> Result<Self> {
        let mut socket = std::net::TcpStream::connect(tls.map_or(address, |it| &it.address))?;
        socket.set_nodelay(true)?;
        let tls = tls.map(|tls| shake_hands(&mut socket, tls)).transpose()?;
        socket.set_nonblocking(true)?;
        let buffer_bytes = if tls.is_some() { TLS_READ_BYTES } else { 0 };
        let socket = BufReader::with_capacity(buffer_bytes, TcpStream::from_std(socket));
        Ok(Self { socket, tls })
    }

    pub(crate) fn socket(&mut self) -> &mut TcpStream {
        self.socket.get_mut()
    }

    /// Sends what is encrypted already, and says whether the socket took all of it.
    pub(crate) fn flush(&mut self) -> io::Result<bool> {
        let Some(tls) = &mut self.tls else { return Ok(true) };
        while tls.wants_write() {
            match tls.write_tls(self.socket.get_mut()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                result => result?,
            };
        }
        Ok(true)
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.flush()? {
            return Err(ErrorKind::WouldBlock.into());
        }
        let Some(tls) = &mut self.tls else { return self.socket().write(bytes) };
        tls.writer().write_all(bytes)?;
        self.flush().map(|_| bytes.len())
    }

    /// Fills `buffer`, unless the socket is empty first.
    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        let mut filled = 0;
        while filled < buffer.len() {
            match tls.reader().read(&mut buffer[filled..]) {
                Ok(0) => break,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    match tls.read_tls(&mut self.socket) {
                        Err(error) if error.kind() == ErrorKind::WouldBlock && filled > 0 => break,
                        result => result?,
                    };
                    tls.process_new_packets().map_err(io::Error::other)?;
                }
                result => filled += result?,
            }
        }
        Ok(filled)
    }
}

fn shake_hands(socket: &mut std::net::TcpStream, tls: &Tls) -> Result<ClientConnection> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(&tls.authority_file)?)?;
    // What Kafka and its Java client agree on. Offering no other gives both brokers the same work.
    let cipher_suites = vec![ring::cipher_suite::TLS13_AES_256_GCM_SHA384];
    #[expect(deprecated, reason = "the key exchange comes before the clock starts")]
    let provider = CryptoProvider { cipher_suites, ..ring::default_provider() };
    let config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let name = ServerName::from(socket.peer_addr()?.ip());
    let mut connection = ClientConnection::new(Arc::new(config), name)?;
    connection.set_buffer_limit(None);
    connection.complete_io(socket).context("the TLS handshake failed")?;
    Ok(connection)
}
