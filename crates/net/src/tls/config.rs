use std::sync::Arc;

use parking_lot::Mutex;
use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::NoServerSessionStorage;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ServerConfig, SupportedProtocolVersion};

use super::TlsSession;
use super::trust::{BrokerVerifier, ClientVerifier, Trust};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClientAuth {
    None,
    Requested,
    Required,
}

/// One listener's stores and choices. Certificates are DER.
pub struct TlsSettings {
    /// PKCS#8.
    pub key: Vec<u8>,
    /// The key's own certificate comes first.
    pub chain: Vec<Vec<u8>>,
    pub trusted: Vec<Vec<u8>>,
    /// By their numbers on the wire, the preferred first. They also decide the protocol versions.
    pub cipher_suites: Vec<u16>,
    pub client_auth: ClientAuth,
    /// Whether a dialled broker's certificate must name the host that was dialled.
    pub verifies_host: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error(
        "its private key is of a kind that Klamm cannot use; use RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519"
    )]
    UnusableKey,
    #[error("none of ssl.cipher.suites fits its private key; add one that does")]
    NoSuiteForKey,
    #[error(transparent)]
    Other(#[from] rustls::Error),
}

/// What a listener gives its new connections. Those that are open keep what they began with.
#[derive(Clone, Debug)]
pub struct ServerTls(Arc<Mutex<Arc<ServerConfig>>>);

/// What a dial takes with it.
#[derive(Clone)]
pub struct ClientTls(Arc<ClientConfig>);

impl ServerTls {
    pub fn new(settings: &TlsSettings) -> Result<Self, TlsError> {
        let identity = settings.identity()?;
        let algorithm = identity.key.algorithm();
        let mut provider = settings.provider();
        provider.cipher_suites.retain(|suite| suite.usable_for_signature_algorithm(algorithm));
        if provider.cipher_suites.is_empty() {
            return Err(TlsError::NoSuiteForKey);
        }
        let provider = Arc::new(provider);
        let builder = ServerConfig::builder_with_provider(Arc::clone(&provider))
            .with_protocol_versions(&versions_of(&provider))?;
        let builder = match settings.client_auth {
            ClientAuth::None => builder.with_no_client_auth(),
            client_auth => {
                let trust = Trust::new(&settings.trusted, &provider);
                let is_required = client_auth == ClientAuth::Required;
                let verifier = ClientVerifier::new(trust, provider, is_required);
                builder.with_client_cert_verifier(Arc::new(verifier))
            }
        };
        let mut config = builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
        config.ignore_client_order = true;
        // A resumed session would skip the check of a certificate that has expired meanwhile.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Self(Arc::new(Mutex::new(Arc::new(config)))))
    }

    pub fn replace_with(&self, newer: &Self) {
        let config = Arc::clone(&newer.0.lock());
        *self.0.lock() = config;
    }

    pub(crate) fn accept(&self) -> Result<TlsSession, rustls::Error> {
        let config = Arc::clone(&self.0.lock());
        TlsSession::accepting(config)
    }
}

impl ClientTls {
    pub fn new(settings: &TlsSettings) -> Result<Self, TlsError> {
        let provider = Arc::new(settings.provider());
        let trust = Trust::new(&settings.trusted, &provider);
        let verifier = BrokerVerifier { trust, verifies_host: settings.verifies_host };
        let mut config = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_protocol_versions(&versions_of(&provider))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(settings.identity()?)));
        config.resumption = Resumption::disabled();
        Ok(Self(Arc::new(config)))
    }

    pub(crate) fn dial(&self, host: &str) -> Result<TlsSession, String> {
        let name = ServerName::try_from(host.to_owned())
            .map_err(|_| "TLS failed: its host is neither a DNS name nor an IP address")?;
        TlsSession::dialling(Arc::clone(&self.0), name)
            .map_err(|error| format!("TLS failed: {error}"))
    }
}

impl TlsSettings {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it cross-builds")]
    fn provider(&self) -> CryptoProvider {
        let find = |&id: &u16| ring::ALL_CIPHER_SUITES.iter().find(|it| it.suite() == id.into());
        let cipher_suites = self.cipher_suites.iter().filter_map(find).copied().collect();
        CryptoProvider { cipher_suites, ..ring::default_provider() }
    }

    /// The caller has matched key and certificate. rustls would refuse to for X.509 version 1,
    /// which Java's clients accept.
    fn identity(&self) -> Result<CertifiedKey, TlsError> {
        let key = ring::sign::any_supported_type(&PrivateKeyDer::Pkcs8(self.key[..].into()));
        let chain = self.chain.iter().cloned().map(CertificateDer::from).collect();
        Ok(CertifiedKey::new(chain, key.map_err(|_| TlsError::UnusableKey)?))
    }
}

/// A version without a suite would be agreed on, and then fail.
fn versions_of(provider: &CryptoProvider) -> Vec<&'static SupportedProtocolVersion> {
    let has_suite = |version: &_| provider.cipher_suites.iter().any(|it| it.version() == *version);
    rustls::ALL_VERSIONS.iter().copied().filter(has_suite).collect()
}
