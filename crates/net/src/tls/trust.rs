//! Whose certificate is accepted. rustls checks chains and signatures; two habits of Java that
//! Kafka's operators rely on are added: a trust store may hold the peer's own certificate, and a
//! certificate without DNS names may name its host in the CN.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore,
    SignatureScheme,
};
use x509_parser::prelude::{ASN1Time, GeneralName, X509Version, parse_x509_certificate};

#[derive(Debug)]
pub(super) struct Trust {
    certificates: Vec<CertificateDer<'static>>,
    /// Those of them that may issue others.
    roots: Arc<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub(super) fn new(trusted: &[Vec<u8>], provider: &CryptoProvider) -> Self {
        let certificates: Vec<_> = trusted.iter().cloned().map(CertificateDer::from).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().filter(|it| may_issue(it)).cloned());
        let algorithms = provider.signature_verification_algorithms;
        Self { certificates, roots: Arc::new(roots), algorithms }
    }

    /// Whether this very certificate is in the store, and within its dates.
    fn holds(&self, certificate: &CertificateDer<'_>, now: UnixTime) -> bool {
        self.certificates.iter().any(|trusted| trusted[..] == certificate[..])
            && parse_x509_certificate(certificate).is_ok_and(|(_, parsed)| {
                let now = ASN1Time::from_timestamp(now.as_secs() as i64);
                now.is_ok_and(|now| parsed.validity().is_valid_at(now))
            })
    }
}

/// rustls lets any root issue, so a client that is trusted by its own certificate could sign itself
/// any name. As in Java, version 1 passes where it is self-issued, having no way to say what it is.
fn may_issue(certificate: &[u8]) -> bool {
    parse_x509_certificate(certificate).is_ok_and(|(_, it)| {
        it.is_ca() || (it.version() == X509Version::V1 && it.subject() == it.issuer())
    })
}

/// Both verifiers leave the proof that the peer has the certificate's key to rustls.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            crypto::verify_tls12_signature(message, certificate, signature, &self.trust.algorithms)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            crypto::verify_tls13_signature(message, certificate, signature, &self.trust.algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.trust.algorithms.supported_schemes()
        }
    };
}

#[derive(Debug)]
pub(super) struct ClientVerifier {
    trust: Trust,
    /// `None` if the store has no authority.
    chains: Option<Arc<dyn ClientCertVerifier>>,
    /// Java shows only a certificate whose issuer is among them.
    subjects: Vec<DistinguishedName>,
    is_required: bool,
}

impl ClientVerifier {
    pub(super) fn new(trust: Trust, provider: Arc<CryptoProvider>, is_required: bool) -> Self {
        let mut all = RootCertStore::empty();
        all.add_parsable_certificates(trust.certificates.iter().cloned());
        let builder =
            WebPkiClientVerifier::builder_with_provider(Arc::clone(&trust.roots), provider);
        Self { trust, chains: builder.build().ok(), subjects: all.subjects(), is_required }
    }
}

impl ClientCertVerifier for ClientVerifier {
    fn client_auth_mandatory(&self) -> bool {
        self.is_required
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.subjects
    }

    fn verify_client_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if self.trust.holds(certificate, now) {
            return Ok(ClientCertVerified::assertion());
        }
        let chains = self.chains.as_ref().ok_or(CertificateError::UnknownIssuer)?;
        chains.verify_client_cert(certificate, intermediates, now)
    }

    verify_signatures!();
}

#[derive(Debug)]
pub(super) struct BrokerVerifier {
    pub(super) trust: Trust,
    pub(super) verifies_host: bool,
}

impl ServerCertVerifier for BrokerVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        if !self.trust.holds(certificate, now) {
            let Trust { roots, algorithms, .. } = &self.trust;
            let algorithms = algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
        }
        if self.verifies_host && !has_only_common_name(certificate, host) {
            verify_server_name(&parsed, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    verify_signatures!();
}

/// Whether the certificate has no DNS name, and its most specific CN stands for `host`.
fn has_only_common_name(certificate: &[u8], host: &ServerName<'_>) -> bool {
    let ServerName::DnsName(host) = host else { return false };
    let Ok((_, parsed)) = parse_x509_certificate(certificate) else { return false };
    let Ok(extension) = parsed.subject_alternative_name() else { return false };
    let mut names = extension.iter().flat_map(|it| &it.value.general_names);
    if names.any(|name| matches!(name, GeneralName::DNSName(_) | GeneralName::Invalid(..))) {
        return false;
    }
    let common_name = parsed.subject().iter_common_name().last();
    common_name.and_then(|it| it.as_str().ok()).is_some_and(|it| stands_for(it, host.as_ref()))
}

fn stands_for(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, hosts_domain))) => domain.eq_ignore_ascii_case(hosts_domain),
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_for_exactly_one_label() {
        assert!(stands_for("Kafka-1.example.com", "kafka-1.example.com"));
        assert!(stands_for("*.example.com", "kafka-1.example.com"));
        assert!(!stands_for("*.example.com", "a.b.example.com"));
        assert!(!stands_for("*.example.com", "example.com"));
        assert!(!stands_for("*", "localhost"));
    }
}
