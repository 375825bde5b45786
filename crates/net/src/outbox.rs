use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::mem;

use crate::socket::Sink;
use crate::{FileRange, Response};

/// A shorter range is cheaper to copy into one write with its neighbours than to send by itself.
const MIN_SENDFILE_BYTES: u64 = 16 << 10;

#[derive(Debug, PartialEq)]
pub(crate) enum Progress {
    Done,
    /// The socket is full, and will report when it is not.
    Blocked,
    OutOfBudget,
}

enum Piece {
    Bytes(Vec<u8>),
    Range(Box<dyn FileRange>),
}

/// The answers that a connection is writing, in order.
#[derive(Default)]
pub(crate) struct Outbox {
    pieces: VecDeque<Piece>,
    /// Of the first piece.
    consumed: u64,
    /// Gathered bytes that the socket did not take. They go before the pieces.
    unsent: Vec<u8>,
}

impl Outbox {
    pub(crate) fn push(&mut self, Response { bytes, ranges }: Response) {
        if ranges.is_empty() {
            return self.pieces.push_back(Piece::Bytes(bytes));
        }
        let mut start = 0;
        for (index, range) in ranges {
            self.pieces.extend([Piece::Bytes(bytes[start..index].to_vec()), Piece::Range(range)]);
            start = index;
        }
        self.pieces.push_back(Piece::Bytes(bytes[start..].to_vec()));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.unsent.is_empty()
    }

    /// Writes about `budget` bytes at most. `scratch` is the thread's, so that an idle connection
    /// holds no buffer.
    pub(crate) fn write<S: Sink>(
        &mut self,
        sink: &mut S,
        scratch: &mut Vec<u8>,
        budget: &mut usize,
    ) -> io::Result<Progress> {
        while !self.is_empty() {
            if *budget == 0 {
                return Ok(Progress::OutOfBudget);
            }
            scratch.clear();
            scratch.extend(mem::take(&mut self.unsent));
            self.gather::<S>(scratch)?;
            let written = if scratch.is_empty() {
                self.send_first_range(sink, *budget)
            } else {
                let written = sink.send(scratch, !self.pieces.is_empty());
                self.unsent = scratch[*written.as_ref().unwrap_or(&0)..].to_vec();
                written
            };
            match written {
                Ok(_) if sink.is_full() => return Ok(Progress::Blocked),
                Ok(bytes) => *budget = budget.saturating_sub(bytes),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Ok(Progress::Blocked);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Progress::Done)
    }

    /// Copies pieces into `gathered` until it is full or a range is worth a `sendfile`.
    fn gather<S: Sink>(&mut self, gathered: &mut Vec<u8>) -> io::Result<()> {
        while let Some(piece) = self.pieces.front() {
            let size = match piece {
                Piece::Bytes(bytes) => bytes.len() as u64,
                Piece::Range(range) if S::SENDS_FILES && is_for_sendfile(&**range) => break,
                Piece::Range(range) => range.size(),
            };
            let start = gathered.len();
            let count = (size - self.consumed).min((S::GATHERED_BYTES - start) as u64) as usize;
            match piece {
                Piece::Bytes(bytes) => gathered.extend(&bytes[self.consumed as usize..][..count]),
                Piece::Range(range) => {
                    gathered.resize(start + count, 0);
                    range.read_at(self.consumed, &mut gathered[start..])?;
                }
            }
            if !self.consume(count, size) {
                break;
            }
        }
        Ok(())
    }

    fn send_first_range(&mut self, sink: &mut impl Sink, budget: usize) -> io::Result<usize> {
        let Some(Piece::Range(range)) = self.pieces.front() else { return Ok(0) };
        let (file, position) = range.descriptor().expect("gathering stops only at such a range");
        let size = range.size();
        let count = (size - self.consumed).min(budget as u64) as usize;
        let sent = sink.send_file(file, position + self.consumed, count)?;
        if sent == 0 {
            // The answer's size has been sent, so nothing else can follow on this connection.
            let cause = "a segment was cut short while it was being sent";
            return Err(io::Error::new(ErrorKind::UnexpectedEof, cause));
        }
        self.consume(sent, size);
        Ok(sent)
    }

    /// Returns whether that finished the first piece.
    fn consume(&mut self, bytes: usize, piece_size: u64) -> bool {
        self.consumed += bytes as u64;
        let finished = self.consumed == piece_size;
        if finished {
            self.pieces.pop_front();
            self.consumed = 0;
        }
        finished
    }
}

fn is_for_sendfile(range: &dyn FileRange) -> bool {
    range.size() >= MIN_SENDFILE_BYTES && range.descriptor().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::fs::File;
    use std::io::Write;
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::FileExt;
    use std::sync::Arc;

    struct Range(Arc<File>, u64, u64);

    impl FileRange for Range {
        fn size(&self) -> u64 {
            self.2
        }
        fn descriptor(&self) -> Option<(BorrowedFd<'_>, u64)> {
            Some((self.0.as_fd(), self.1))
        }
        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
            self.0.read_exact_at(buffer, self.1 + offset)
        }
    }

    /// Takes a different number of bytes at each call; 0 stands for a full socket.
    struct Grudging<Takes>(Takes, Vec<u8>);

    impl<Takes: Iterator<Item = usize>> Sink for Grudging<Takes> {
        fn send(&mut self, bytes: &[u8], _: bool) -> io::Result<usize> {
            match self.0.next().unwrap() {
                0 => Err(ErrorKind::WouldBlock.into()),
                take => self.1.write(&bytes[..take.min(bytes.len())]),
            }
        }
        fn send_file(&mut self, file: BorrowedFd<'_>, at: u64, bytes: usize) -> io::Result<usize> {
            let mut buffer = vec![0; bytes];
            File::from(file.try_clone_to_owned()?).read_exact_at(&mut buffer, at)?;
            self.send(&buffer, false)
        }
    }

    #[test]
    fn a_file_that_ends_before_its_range_is_an_error() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let file = Arc::new(tempfile::tempfile().unwrap());
        file.write_all_at(&[0; 100], 0).unwrap();
        let mut outbox = Outbox::default();
        outbox
            .push(Response { bytes: vec![0], ranges: vec![(1, Box::new(Range(file, 0, 20_000)))] });
        let mut socket = mio::net::TcpStream::from_std(stream);
        let error = outbox.write(&mut socket, &mut Vec::new(), &mut 50_000).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(3),
            ..Default::default()
        })]

        #[test]
        fn writes_every_byte_once_and_in_order(
            responses in vec(vec((0..90_000usize, 0..1000u64, 0..40_000u64), 0..4), 1..4),
            takes in vec(prop_oneof![Just(0), 1..100_000usize], 0..8),
        ) {
            let content: Vec<u8> = (0..90_000u32).map(|index| (index % 251) as u8).collect();
            let file = Arc::new(tempfile::tempfile().unwrap());
            file.write_all_at(&content, 0).unwrap();
            let (mut outbox, mut expected) = (Outbox::default(), Vec::new());
            for parts in responses {
                let mut response = Response::default();
                for (encoded, position, size) in parts {
                    response.bytes.extend(&content[..encoded]);
                    let range = Box::new(Range(Arc::clone(&file), position, size));
                    response.ranges.push((response.bytes.len(), range));
                    expected.extend(&content[..encoded]);
                    expected.extend(&content[position as usize..][..size as usize]);
                }
                outbox.push(response);
            }
            let mut sink = Grudging(takes.into_iter().chain([9000]).cycle(), Vec::new());
            while outbox.write(&mut sink, &mut Vec::new(), &mut 50_000).unwrap() != Progress::Done {}
            prop_assert!(sink.1 == expected);
        }
    }
}
