use p12_keystore::Pkcs12Archive;
use p12_keystore::error::Error;

/// All in DER.
pub struct Pkcs12Store {
    /// PKCS#8.
    pub keys: Vec<Vec<u8>>,
    pub certificates: Vec<Vec<u8>>,
    /// Those that count when the file serves as a trust store.
    pub trusted: Vec<Vec<u8>>,
}

/// The error completes a sentence about the file.
pub fn read_pkcs12(bytes: &[u8], password: &str) -> Result<Pkcs12Store, String> {
    let Pkcs12Archive { keys, certs, .. } =
        Pkcs12Archive::from_pkcs12(bytes, password).map_err(|error| match error {
            Error::MacError(_) | Error::UnpadError => "does not open with its password".into(),
            other => format!("is no PKCS#12 file that Klamm can read ({other})"),
        })?;
    // Java trusts what keytool marked and a key's own certificate, but not that one's issuers.
    // openssl marks nothing, so a file without keys is trusted whole.
    let trusted =
        certs.iter().filter(|bag| keys.is_empty() || bag.trusted || bag.local_key_id.is_some());
    Ok(Pkcs12Store {
        keys: keys.iter().map(|bag| bag.key.as_der().to_vec()).collect(),
        certificates: certs.iter().map(|bag| bag.cert.as_der().to_vec()).collect(),
        trusted: trusted.map(|bag| bag.cert.as_der().to_vec()).collect(),
    })
}
