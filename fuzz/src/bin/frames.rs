//! A connection's bytes, cut into requests and then into envelopes. The first byte says how they
//! arrive.

#![no_main]

use klamm_engine::{for_each_request_part, for_each_response_part};
use klamm_net::frame_requests;

const MAX_REQUEST_BYTES: usize = 1 << 20;
const FETCH_API_KEY: i16 = 1;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [step, stream @ ..] = input else { return };
    let requests = frame_requests(stream.chunks(usize::from(*step) + 1), MAX_REQUEST_BYTES);
    assert_eq!(requests, frame_requests([stream], MAX_REQUEST_BYTES));

    let mut rest = stream;
    for request in &requests {
        let framed = [&(request.len() as u32).to_be_bytes()[..], request].concat();
        rest = rest.strip_prefix(&framed[..]).expect("a request is the stream's next bytes");

        let mut kept = 0;
        let _ = for_each_request_part(request, |part| kept += part.len());
        assert!(kept <= request.len());
        kept = 0;
        let api = (FETCH_API_KEY, i16::from(step % 20));
        let _ = for_each_response_part(request, api, |part| kept += part.len());
        assert!(kept <= request.len());
    }
});
