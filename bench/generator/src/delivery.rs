//! Producers with a consumer waiting on every partition. A latency ends when a batch is read.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::admin::Admin;
use crate::connection::Tally;
use crate::fetch::Consumer;
use crate::job::{Report, Round};
use crate::{batch, produce, round};

/// Only the last Fetch of a round waits it out.
const MAX_WAIT_MS: i32 = 100;

/// Fails unless the consumers have read exactly the records that were acknowledged.
pub(crate) fn run(address: &str, round: &Round) -> Result<Report> {
    ensure!(round.stamps, "a delivery is timed by the stamps of its batches");
    let mut admin = Admin::connect(address)?;
    let topic_id = admin.look_up(&round.topic, false)?;
    let offsets = admin.end_offsets(&round.topic, round.shape.partitions.get())?;
    let mut consumers = Vec::new();
    for group in round.shape.partition_groups()? {
        let mut consumer = Consumer::new(topic_id, &group, |partition| offsets[partition]);
        let mut connection = Admin::connect(address)?;
        // Shows that the broker has accepted the connection before the clock starts.
        consumer.advance(connection.call(consumer.request(0))?, |_| Ok(()))?;
        consumers.push((connection, consumer));
    }

    let is_written = &AtomicBool::new(false);
    let (report, tallies) = thread::scope(|scope| {
        let running: Vec<_> = consumers
            .into_iter()
            .map(|(connection, consumer)| scope.spawn(|| follow(connection, consumer, is_written)))
            .collect();
        let report = produce::run(address, round);
        is_written.store(true, Ordering::Release);
        (report, running.into_iter().map(round::join).collect::<Result<Vec<_>>>())
    });
    let (mut report, tallies) = (report?, tallies?);
    let read: u64 = tallies.iter().map(|tally| tally.records).sum();
    ensure!(
        read == report.records,
        "{} records were acknowledged, but {read} read",
        report.records
    );
    report.set_latencies(tallies.into_iter().flat_map(|it| it.latencies_us).collect())?;
    Ok(report)
}

fn follow(mut connection: Admin, mut consumer: Consumer, is_written: &AtomicBool) -> Result<Tally> {
    let mut tally = Tally::default();
    loop {
        let was_written = is_written.load(Ordering::Acquire);
        let answer =
            connection.call(consumer.request(if was_written { 0 } else { MAX_WAIT_MS }))?;
        let now = Instant::now();
        let moved = consumer.advance(answer, |batch| {
            tally.latencies_us.push((now - batch::stamped_time(batch)?).as_micros() as u32);
            Ok(())
        })?;
        tally.records += moved.records;
        if was_written && moved.records == 0 {
            return Ok(tally);
        }
    }
}
