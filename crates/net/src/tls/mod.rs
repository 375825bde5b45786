//! TLS for listeners and dialled connections. TypeScript reads the settings and hands over DER.

mod causes;
mod config;
mod pkcs12;
mod session;
mod subject;
mod trust;

pub use config::{ClientAuth, ClientTls, ServerTls, TlsError, TlsSettings};
pub use pkcs12::{Pkcs12Store, read_pkcs12};
pub(crate) use session::{TlsSession, TlsSink};
pub use subject::subject_of;
