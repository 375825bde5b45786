//! Every stored value is a little-endian CRC32C, a format version byte and the payload. The
//! checksum covers the key too, so that a sound value in the wrong place does not pass.

use crc_fast::{CrcAlgorithm, Digest};

use crate::StoreError;

const FORMAT_VERSION: u8 = 1;

pub(crate) fn encode(key: &[u8], payload: &[u8]) -> Vec<u8> {
    [&checksum(key, FORMAT_VERSION, payload)[..], &[FORMAT_VERSION], payload].concat()
}

pub(crate) fn decode<'a>(key: &[u8], value: &'a [u8]) -> Result<&'a [u8], StoreError> {
    let Some((stored, [version, payload @ ..])) = value.split_first_chunk::<4>() else {
        return Err(StoreError::Damaged("a value is cut short".into()));
    };
    if *stored != checksum(key, *version, payload) {
        return Err(StoreError::Damaged("a value fails its checksum".into()));
    }
    if *version > FORMAT_VERSION {
        return Err(StoreError::NewerFormat { found: *version, supported: FORMAT_VERSION });
    }
    Ok(payload)
}

fn checksum(key: &[u8], version: u8, payload: &[u8]) -> [u8; 4] {
    let mut digest = Digest::new(CrcAlgorithm::Crc32Iscsi);
    digest.update(key);
    digest.update(&[version]);
    digest.update(payload);
    (digest.finalize() as u32).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_is_noticed() {
        let value = encode(b"key", b"payload");
        assert_eq!(decode(b"key", &value).unwrap(), b"payload");
        for bit in 0..value.len() * 8 {
            let mut flipped = value.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(matches!(decode(b"key", &flipped), Err(StoreError::Damaged(_))), "bit {bit}");
        }
    }

    #[test]
    fn a_value_under_another_key_is_refused() {
        assert!(matches!(decode(b"b", &encode(b"a", b"x")), Err(StoreError::Damaged(_))));
    }

    #[test]
    fn a_newer_format_is_named() {
        let value = [&checksum(b"key", 2, b"x")[..], &[2], b"x"].concat();
        assert!(matches!(decode(b"key", &value), Err(StoreError::NewerFormat { found: 2, .. })));
    }
}
