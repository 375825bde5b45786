//! TLS and its stores, for `ts/security/tls/`.

use klamm_net::{ClientAuth, ClientTls, ServerTls, TlsSettings};
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::{NativeEngine, js_error};

/// Certificates are DER.
#[napi(object, object_to_js = false)]
pub struct TlsOptions {
    /// PKCS#8.
    pub key: Buffer,
    pub chain: Vec<Buffer>,
    pub trusted: Vec<Buffer>,
    pub cipher_suites: Vec<u16>,
    #[napi(ts_type = "'none' | 'requested' | 'required'")]
    pub client_auth: String,
    pub verifies_host: bool,
    /// Other brokers are dialled with these too.
    pub dials: bool,
}

#[napi(object, object_from_js = false)]
pub struct Pkcs12Store {
    pub keys: Vec<Buffer>,
    pub certificates: Vec<Buffer>,
    pub trusted: Vec<Buffer>,
}

/// Throws what completes a sentence about the file.
#[napi(catch_unwind)]
pub fn read_pkcs12(bytes: &[u8], password: String) -> Result<Pkcs12Store> {
    let store = klamm_net::read_pkcs12(bytes, &password).map_err(js_error)?;
    let buffers = |items: Vec<Vec<u8>>| items.into_iter().map(Buffer::from).collect();
    Ok(Pkcs12Store {
        keys: buffers(store.keys),
        certificates: buffers(store.certificates),
        trusted: buffers(store.trusted),
    })
}

/// As Java writes it (RFC 2253).
#[napi(catch_unwind)]
pub fn subject_of(certificate: &[u8]) -> Result<String> {
    klamm_net::subject_of(certificate).ok_or_else(|| js_error("its certificate cannot be parsed"))
}

#[napi]
impl NativeEngine {
    /// Gives TLS to a listener that has just been bound, or new stores to one that has TLS.
    /// Changes nothing if it throws.
    #[napi(catch_unwind)]
    pub fn set_tls(&self, listener: u32, options: TlsOptions) -> Result<()> {
        let (server, client) = configure(options)?;
        self.with(|engine| {
            engine.set_tls(listener as usize, server).map_err(js_error)?;
            if let Some(client) = client {
                engine.peers.dialer.use_tls(client);
            }
            Ok(())
        })
    }
}

/// Throws what `setTls` would.
#[napi(catch_unwind)]
pub fn check_tls(options: TlsOptions) -> Result<()> {
    configure(options).map(drop)
}

fn configure(options: TlsOptions) -> Result<(ServerTls, Option<ClientTls>)> {
    let owned = |buffers: &[Buffer]| buffers.iter().map(|buffer| buffer.to_vec()).collect();
    let settings = TlsSettings {
        key: options.key.to_vec(),
        chain: owned(&options.chain),
        trusted: owned(&options.trusted),
        cipher_suites: options.cipher_suites,
        client_auth: match options.client_auth.as_str() {
            "none" => ClientAuth::None,
            "requested" => ClientAuth::Requested,
            _ => ClientAuth::Required,
        },
        verifies_host: options.verifies_host,
    };
    let server = ServerTls::new(&settings).map_err(js_error)?;
    let client = options.dials.then(|| ClientTls::new(&settings)).transpose().map_err(js_error)?;
    Ok((server, client))
}
