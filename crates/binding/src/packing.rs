//! Keys and values cross to and from JavaScript in one buffer. Each is an int32 length, -1 for
//! null, and that many bytes.

use klamm_log::KeyValue;

pub(crate) fn push_key_value(packed: &mut Vec<u8>, KeyValue { key, value }: &KeyValue) {
    for field in [key.as_deref(), value.as_deref()] {
        packed.extend(field.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
        packed.extend_from_slice(field.unwrap_or_default());
    }
}

pub(crate) fn take_key_value(packed: &mut &[u8]) -> Option<KeyValue> {
    Some(KeyValue { key: take_field(packed)?, value: take_field(packed)? })
}

pub(crate) fn take<const N: usize>(packed: &mut &[u8]) -> Option<[u8; N]> {
    packed.split_off(..N)?.try_into().ok()
}

fn take_field(packed: &mut &[u8]) -> Option<Option<Vec<u8>>> {
    let Ok(length) = usize::try_from(i32::from_be_bytes(take(packed)?)) else { return Some(None) };
    Some(Some(packed.split_off(..length)?.to_vec()))
}
