//! Finds a message's envelope: all of it but the bytes of its records fields.

use std::ops::RangeInclusive;

use klamm_net::PRODUCE_API_KEY;

const FETCH_API_KEY: i16 = 1;
const PRODUCE_VERSIONS: RangeInclusive<i16> = 3..=13;
const FIRST_FLEXIBLE_PRODUCE: i16 = 9;
const FETCH_VERSIONS: RangeInclusive<i16> = 4..=18;
const FIRST_FLEXIBLE_FETCH: i16 = 12;
/// Of Produce and Fetch alike.
const FIRST_VERSION_WITH_TOPIC_IDS: i16 = 13;

#[derive(Debug, PartialEq)]
pub struct Malformed;

/// Gives `keep` the parts of `request` that make its envelope, in order. Each records field keeps
/// its length prefix. Of a Produce in another version, only the header is kept.
pub fn for_each_request_part(request: &[u8], keep: impl FnMut(&[u8])) -> Result<(), Malformed> {
    Cursor::walk(request, keep, |cursor| {
        if cursor.int16() != Ok(PRODUCE_API_KEY) {
            return cursor.skip_rest();
        }
        let version = cursor.int16()?;
        cursor.skip(4)?; // correlation id
        cursor.skip_string()?; // client id, whose length is never compact
        if PRODUCE_VERSIONS.contains(&version) { cursor.walk_produce(version) } else { Ok(()) }
    })
}

/// The same for the response to a request that had this API key and version.
pub fn for_each_response_part(
    response: &[u8],
    (api_key, version): (i16, i16),
    keep: impl FnMut(&[u8]),
) -> Result<(), Malformed> {
    Cursor::walk(response, keep, |cursor| match api_key {
        FETCH_API_KEY if FETCH_VERSIONS.contains(&version) => cursor.walk_fetch(version),
        FETCH_API_KEY => Err(Malformed),
        _ => cursor.skip_rest(),
    })
}

/// Every turn of every loop here takes at least one byte, so no claimed count can spin it.
struct Cursor<'a, Keep> {
    message: &'a [u8],
    at: usize,
    flexible: bool,
    keep: Keep,
    kept_until: usize,
}

type Step<T = ()> = Result<T, Malformed>;

impl<'a, Keep: FnMut(&[u8])> Cursor<'a, Keep> {
    /// Keeps all that `steps` pass over, but for what they cut.
    fn walk(message: &'a [u8], keep: Keep, steps: impl FnOnce(&mut Self) -> Step) -> Step {
        let mut cursor = Self { message, at: 0, flexible: false, keep, kept_until: 0 };
        steps(&mut cursor)?;
        (cursor.keep)(&message[cursor.kept_until..cursor.at]);
        Ok(())
    }

    fn walk_produce(&mut self, version: i16) -> Step {
        self.flexible = version >= FIRST_FLEXIBLE_PRODUCE;
        self.skip_tagged_fields()?;
        self.skip_string()?; // transactional id
        self.skip(2 + 4)?; // acks, timeout
        self.walk_topics(version, |cursor| cursor.skip(4)) // partition
    }

    fn walk_fetch(&mut self, version: i16) -> Step {
        let since = |first: i16, bytes: usize| if version >= first { bytes } else { 0 };
        self.flexible = version >= FIRST_FLEXIBLE_FETCH;
        self.skip(4)?; // correlation id
        self.skip_tagged_fields()?;
        self.skip(4 + since(7, 2 + 4))?; // throttle time; error code, session id
        self.walk_topics(version, |cursor| {
            // Partition, error code, high watermark, last stable offset; log start offset.
            cursor.skip(4 + 2 + 8 + 8 + since(5, 8))?;
            for _ in 0..cursor.length()? {
                cursor.skip(8 + 8)?; // an aborted transaction's producer id and first offset
                cursor.skip_tagged_fields()?;
            }
            cursor.skip(since(11, 4)) // preferred read replica
        })
    }

    /// Both messages end in topics, whose partitions end in records.
    fn walk_topics(&mut self, version: i16, skip_to_records: impl Fn(&mut Self) -> Step) -> Step {
        for _ in 0..self.length()? {
            if version >= FIRST_VERSION_WITH_TOPIC_IDS {
                self.skip(16)?
            } else {
                self.skip_string()?
            }
            for _ in 0..self.length()? {
                skip_to_records(self)?;
                self.cut_records()?;
                self.skip_tagged_fields()?;
            }
            self.skip_tagged_fields()?;
        }
        self.skip_tagged_fields()
    }

    fn cut_records(&mut self) -> Step {
        let bytes = self.length()?;
        self.skip(bytes)?;
        (self.keep)(&self.message[self.kept_until..self.at - bytes]);
        self.kept_until = self.at;
        Ok(())
    }

    fn skip_rest(&mut self) -> Step {
        self.skip(self.message.len() - self.at)
    }

    fn take<const N: usize>(&mut self) -> Step<[u8; N]> {
        let bytes = *self.message[self.at..].first_chunk().ok_or(Malformed)?;
        self.at += N;
        Ok(bytes)
    }

    fn skip(&mut self, bytes: usize) -> Step {
        if bytes > self.message.len() - self.at {
            return Err(Malformed);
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
        Err(Malformed)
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

    /// With tagged fields that no version has, at every depth.
    const FETCHED: &[u8] = b"\0\0\0\x01\x01\x63\x01h\0\0\0\0\0\0\0\0\0\0\x020123456789abcdef\x02\
        \0\0\0\0\0\0hhhhhhhhllllllllssssssss\x02ppppppppffffffff\x01\x63\x01a\xff\xff\xff\xff\
        \x04RRR\x01\x63\x01p\x01\x63\x01t\x01\x63\x01m";

    fn response_envelope(response: &[u8], api: (i16, i16)) -> Result<Vec<u8>, Malformed> {
        let mut envelope = Vec::new();
        for_each_response_part(response, api, |part| envelope.extend(part))?;
        Ok(envelope)
    }

    fn envelope(request: &[u8]) -> Result<Vec<u8>, Malformed> {
        let mut envelope = Vec::new();
        for_each_request_part(request, |part| envelope.extend(part))?;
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
                assert_eq!(envelope(&request[..end]), Err(Malformed), "{end}");
            }
        }
    }

    #[test]
    fn a_fetch_response_loses_its_records_and_keeps_unknown_tagged_fields() {
        let without_records = FETCHED.iter().copied().filter(|&byte| byte != b'R').collect();
        assert_eq!(response_envelope(FETCHED, (FETCH_API_KEY, 18)), Ok(without_records));
        assert_eq!(response_envelope(FETCHED, (10_000, 0)), Ok(FETCHED.to_vec()));
        for end in 0..FETCHED.len() {
            assert_eq!(response_envelope(&FETCHED[..end], (FETCH_API_KEY, 18)), Err(Malformed));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000,
            rng_seed: RngSeed::Fixed(4),
            ..Default::default()
        })]

        #[test]
        fn a_damaged_response_gives_an_error_or_part_of_itself(
            version in FETCH_VERSIONS,
            damage in proptest::collection::vec(any::<(usize, u8)>(), 1..4),
        ) {
            let mut response = FETCHED.to_vec();
            damage.into_iter().for_each(|(at, byte)| response[at % FETCHED.len()] = byte);
            let envelope = response_envelope(&response, (FETCH_API_KEY, version));
            prop_assert!(envelope.unwrap_or_default().len() <= FETCHED.len());
        }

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
