//! Transactional producers of KIP-890's second generation. Each writes one batch and commits it.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::admin::{Admin, REQUEST_TIMEOUT, poll_while};
use crate::connection::{Client, Moved};
use crate::job::{Report, Round};
use crate::wire::{
    END_TXN, FIND_COORDINATOR, Frame, INIT_PRODUCER_ID, Reader, TopicId, is_refusal,
};
use crate::{batch, produce, round};

const TRANSACTION_KEY_TYPE: i8 = 1;
const TRANSACTION_TIMEOUT_MS: i32 = 60_000;
/// COORDINATOR_LOAD_IN_PROGRESS, COORDINATOR_NOT_AVAILABLE and NOT_COORDINATOR.
const NO_COORDINATOR: [i16; 3] = [14, 15, 16];
/// NOT_ENOUGH_REPLICAS and CONCURRENT_TRANSACTIONS: the last commit has yet to be completed.
const NOT_YET: [i16; 2] = [19, 51];

#[derive(Clone)]
struct Identity {
    transactional_id: String,
    producer_id: i64,
    epoch: i16,
}

/// Counts committed records, and fails unless the log gets those and a marker for each commit.
pub(crate) fn run(address: &str, round: &Round) -> Result<Report> {
    let Round { topic, shape, .. } = round;
    let mut admin = Admin::connect(address)?;
    let topic_id = admin.look_up(topic, false)?;
    let deadline = || Instant::now() + REQUEST_TIMEOUT;
    let has_no_coordinator = |error: &_| is_refusal(error, &NO_COORDINATOR);
    let identities = (0..shape.connections.get())
        .map(|_| poll_while(deadline(), has_no_coordinator, || init(&mut admin)))
        .collect::<Result<Vec<_>>>()?;

    let (partitions, records) = (shape.partitions.get(), shape.records_per_batch.get() as u64);
    let before = admin.sum_end_offsets(topic, partitions)?;
    let report = round::run(address, round, |connection| {
        let mut producer = Producer {
            identity: identities[connection].clone(),
            topic_id,
            partition: connection % partitions,
            batch: batch::random(records as usize, shape.record_bytes),
            records,
            is_open: false,
            frame: end_txn(&identities[connection]),
        };
        producer.begin();
        producer
    })?;
    // A commit is answered before its markers are written.
    let expected = before + report.records + report.records / records;
    poll_while(
        deadline(),
        |_| true,
        || {
            let after = admin.sum_end_offsets(topic, partitions)?;
            ensure!(after == expected, "the log went from {before} to {after}, not to {expected}");
            Ok(())
        },
    )?;
    Ok(report)
}

/// Each attempt has a new id, so that in a cluster one is found that this broker coordinates.
fn init(admin: &mut Admin) -> Result<Identity> {
    let transactional_id = format!("klamm-bench-{:016x}", fastrand::u64(..));
    // It makes the broker create its transaction log.
    admin.call(Frame::new(FIND_COORDINATOR, |request| {
        request.int8(TRANSACTION_KEY_TYPE).length(1).sized(transactional_id.as_bytes()).no_tags();
    }))?;
    let answer = admin.call(Frame::new(INIT_PRODUCER_ID, |request| {
        request.sized(transactional_id.as_bytes()).int32(TRANSACTION_TIMEOUT_MS);
        request.int64(-1).int16(-1).no_tags(); // producer id, epoch
    }))?;
    let (producer_id, epoch) = read_producer(answer, "InitProducerId")?;
    Ok(Identity { transactional_id, producer_id, epoch })
}

fn end_txn(Identity { transactional_id, producer_id, epoch }: &Identity) -> Frame {
    Frame::new(END_TXN, |request| {
        request.sized(transactional_id.as_bytes()).int64(*producer_id).int16(*epoch);
        request.int8(1).no_tags(); // commit
    })
}

fn read_producer(mut answer: Reader, api: &'static str) -> Result<(i64, i16)> {
    answer.int32()?; // throttle time
    answer.no_error(api)?;
    Ok((answer.int64()?, i16::from_be_bytes(answer.fixed()?)))
}

struct Producer {
    identity: Identity,
    topic_id: TopicId,
    partition: usize,
    batch: Vec<u8>,
    records: u64,
    /// Its batch is stored, so `frame` is the commit.
    is_open: bool,
    frame: Frame,
}

impl Producer {
    fn begin(&mut self) {
        let Identity { transactional_id, producer_id, epoch } = &self.identity;
        batch::begin_transaction(&mut self.batch, *producer_id, *epoch);
        let (id, batch) = (Some(transactional_id.as_str()), || self.batch.clone());
        self.frame = produce::request(id, &self.topic_id, &[self.partition], batch).frame;
    }

    fn advance(&mut self, answer: Reader) -> Result<Moved> {
        let mut moved = Moved::default();
        if self.is_open {
            (self.identity.producer_id, self.identity.epoch) = read_producer(answer, "EndTxn")?;
            moved = Moved { records: self.records, bytes: self.batch.len() as u64 };
            self.begin();
        } else {
            produce::check_answer(answer, &self.topic_id, &[self.partition])?;
            self.frame = end_txn(&self.identity);
        }
        self.is_open = !self.is_open;
        Ok(moved)
    }
}

impl Client for Producer {
    fn must_go_on(&self) -> bool {
        self.is_open
    }

    fn request(&mut self, _sequence: usize) -> &mut Frame {
        &mut self.frame
    }

    /// A request that came too early is sent again at once, where a stock client would back off.
    fn check(&mut self, _sequence: usize, answer: Reader) -> Result<Moved> {
        match self.advance(answer) {
            Err(error) if is_refusal(&error, &NOT_YET) => Ok(Moved::default()),
            result => result,
        }
    }
}
