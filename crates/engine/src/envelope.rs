//! Finds a request's envelope: all of it but the bytes of its records fields.

use klamm_net::PRODUCE_API_KEY;

const SERVED_VERSIONS: std::ops::RangeInclusive<i16> = 3..=13;
const FIRST_FLEXIBLE_VERSION: i16 = 9;
const FIRST_VERSION_WITH_TOPIC_IDS: i16 = 13;

#[derive(Debug, PartialEq)]
pub struct MalformedProduce;

/// Gives `keep` the parts of `request` that make its envelope, in order. Each records field keeps
/// its length prefix. Of a Produce in another version, only the header is kept.
pub fn for_each_envelope_part(
    request: &[u8],
    mut keep: impl FnMut(&[u8]),
) -> Result<(), MalformedProduce> {
    let mut cursor = Cursor { request, at: 0, flexible: false };
    let mut kept_until = 0;
    if cursor.int16() == Ok(PRODUCE_API_KEY) {
        let version = cursor.int16()?;
        cursor.skip(4)?; // correlation id
        cursor.skip_string()?; // client id, whose length is never compact
        if SERVED_VERSIONS.contains(&version) {
            cursor.flexible = version >= FIRST_FLEXIBLE_VERSION;
            cursor.walk_produce(version, |start, end| {
                keep(&request[kept_until..start]);
                kept_until = end;
            })?;
        }
    } else {
        cursor.at = request.len();
    }
    keep(&request[kept_until..cursor.at]);
    Ok(())
}

struct Cursor<'a> {
    request: &'a [u8],
    at: usize,
    flexible: bool,
}

type Step<T = ()> = Result<T, MalformedProduce>;

impl Cursor<'_> {
    /// Every turn of every loop here takes at least one byte, so no claimed count can spin it.
    fn walk_produce(&mut self, version: i16, mut on_records: impl FnMut(usize, usize)) -> Step {
        self.skip_tagged_fields()?;
        self.skip_string()?; // transactional id
        self.skip(2 + 4)?; // acks, timeout
        for _ in 0..self.length()? {
            if version >= FIRST_VERSION_WITH_TOPIC_IDS {
                self.skip(16)?
            } else {
                self.skip_string()?
            }
            for _ in 0..self.length()? {
                self.skip(4)?; // partition
                let bytes = self.length()?;
                self.skip(bytes)?;
                on_records(self.at - bytes, self.at);
                self.skip_tagged_fields()?;
            }
            self.skip_tagged_fields()?;
        }
        self.skip_tagged_fields()
    }

    fn take<const N: usize>(&mut self) -> Step<[u8; N]> {
        let bytes = *self.request[self.at..].first_chunk().ok_or(MalformedProduce)?;
        self.at += N;
        Ok(bytes)
    }

    fn skip(&mut self, bytes: usize) -> Step {
        if bytes > self.request.len() - self.at {
            return Err(MalformedProduce);
        }
        self.at += bytes;
        Ok(())
    }

    fn int16(&mut self) -> Step<i16> {
        self.take().map(i16::from_be_bytes)
    }

    fn varint(&mut self) -> Step<usize> {
        let mut value = 0;
        for shift in (0..35).step_by(7) {
            let [byte] = self.take()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(MalformedProduce)
    }

    /// Of an array or of records. Null counts as empty.
    fn length(&mut self) -> Step<usize> {
        if self.flexible {
            return Ok(self.varint()?.saturating_sub(1));
        }
        Ok(i32::from_be_bytes(self.take()?).max(0) as usize)
    }

    fn skip_string(&mut self) -> Step {
        let bytes = if self.flexible { self.length()? } else { self.int16()?.max(0) as usize };
        self.skip(bytes)
    }

    fn skip_tagged_fields(&mut self) -> Step {
        for _ in 0..if self.flexible { self.varint()? } else { 0 } {
            self.varint()?;
            let bytes = self.varint()?;
            self.skip(bytes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const CLASSIC: &[u8] = b"\0\0\0\x07\0\0\0\x01\xff\xff\xff\xff\0\x01\0\0\0\x09\
        \0\0\0\x01\0\x01t\0\0\0\x02\0\0\0\0\0\0\0\x03RRR\0\0\0\x01\0\0\0\x02RR";
    const FLEXIBLE: &[u8] = b"\0\0\0\x0d\0\0\0\x01\0\x01c\0\0\0\x01\0\0\0\x09\
        \x020123456789abcdef\x02\0\0\0\0\x04RRR\x01\x07\x02xy\0\0";

    fn envelope(request: &[u8]) -> Result<Vec<u8>, MalformedProduce> {
        let mut envelope = Vec::new();
        for_each_envelope_part(request, |part| envelope.extend(part))?;
        Ok(envelope)
    }

    #[test]
    fn leaves_out_the_records_and_nothing_else() {
        for request in [CLASSIC, FLEXIBLE] {
            let without_records = request.iter().copied().filter(|&byte| byte != b'R').collect();
            assert_eq!(envelope(request), Ok(without_records));
        }
    }

    #[test]
    fn keeps_all_of_another_api_and_only_the_header_of_another_version() {
        let metadata = [b"\0\x03", &CLASSIC[2..]].concat();
        assert_eq!(envelope(&metadata), Ok(metadata));
        let version_2 = [b"\0\0\0\x02", &CLASSIC[4..]].concat();
        assert_eq!(envelope(&version_2), Ok(version_2[..10].to_vec()));
    }

    #[test]
    fn refuses_a_request_that_ends_early() {
        for request in [CLASSIC, FLEXIBLE] {
            for end in 2..request.len() {
                assert_eq!(envelope(&request[..end]), Err(MalformedProduce), "{end}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000,
            rng_seed: RngSeed::Fixed(4),
            ..Default::default()
        })]

        #[test]
        fn a_damaged_request_gives_an_error_or_part_of_itself(
            flexible: bool,
            damage in proptest::collection::vec(any::<(usize, u8)>(), 1..4),
        ) {
            let mut request = if flexible { FLEXIBLE } else { CLASSIC }.to_vec();
            let size = request.len();
            damage.into_iter().for_each(|(at, byte)| request[at % size] = byte);
            prop_assert!(envelope(&request).unwrap_or_default().len() <= size);
        }
    }
}
