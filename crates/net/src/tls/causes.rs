//! Why TLS failed, in words for the log. "It" is the other side.

use rustls::unbuffered::EncryptError;
use rustls::{AlertDescription as Alert, CertificateError, Error, PeerIncompatible};

/// For a client whose first bytes are no TLS handshake.
pub(super) fn not_tls(first_bytes: &[u8]) -> &'static str {
    match first_bytes {
        [0, ..] => {
            "it sent plain text, and this listener expects TLS; set the client's security.protocol to SSL or SASL_SSL"
        }
        _ if [b"GET ", b"POST", b"HEAD"].iter().any(|verb| first_bytes.starts_with(*verb)) => {
            "it looks like HTTP, and this listener is Kafka's, with TLS"
        }
        _ => "it sent something else than a handshake",
    }
}

pub(super) fn describe(error: &Error) -> String {
    match error {
        Error::NoCertificatesPresented => {
            "it sent no certificate, and ssl.client.auth is required".into()
        }
        Error::InvalidCertificate(error) => describe_certificate(error),
        Error::AlertReceived(
            alert @ (Alert::UnknownCA
            | Alert::BadCertificate
            | Alert::CertificateUnknown
            | Alert::CertificateExpired
            | Alert::UnsupportedCertificate
            | Alert::DecryptError),
        ) => format!(
            "it refused this broker's certificate ({alert:?}); check its trust store, and the certificate's host names and dates"
        ),
        Error::PeerIncompatible(PeerIncompatible::NoCipherSuitesInCommon) => {
            "it offers none of ssl.cipher.suites".into()
        }
        Error::PeerIncompatible(
            PeerIncompatible::Tls12NotOffered
            | PeerIncompatible::Tls12NotOfferedOrEnabled
            | PeerIncompatible::SupportedVersionsExtensionRequired
            | PeerIncompatible::SignatureAlgorithmsExtensionRequired
            | PeerIncompatible::ServerTlsVersionIsDisabledByOurConfig,
        )
        | Error::AlertReceived(Alert::ProtocolVersion) => {
            "it speaks none of ssl.enabled.protocols".into()
        }
        other => other.to_string(),
    }
}

pub(super) fn describe_encryption(error: EncryptError) -> String {
    match error {
        EncryptError::EncryptExhausted => {
            "its key has sealed as many records as is safe; TLS 1.3 would have renewed it".into()
        }
        other => other.to_string(),
    }
}

fn describe_certificate(error: &CertificateError) -> String {
    match error {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            "its certificate was not issued by anyone in this broker's trust store".into()
        }
        CertificateError::NotValidForNameContext { expected, .. } => format!(
            "its certificate does not name {}; add that to its subjectAltName, or leave ssl.endpoint.identification.algorithm empty",
            expected.to_str()
        ),
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => {
            "its certificate has expired".into()
        }
        // rustls passes these on from webpki without names of its own.
        CertificateError::Other(other) => match other.to_string().as_str() {
            "UnsupportedCertVersion" => {
                "its certificate is of X.509 version 1; issue it again with an extension, such as subjectAltName".into()
            }
            "CaUsedAsEndEntity" => {
                "its certificate is an authority's, and not in this broker's trust store".into()
            }
            other => format!("its certificate cannot be used: {other}"),
        },
        other => format!("its certificate cannot be used: {other}"),
    }
}
