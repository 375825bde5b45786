//! What the generator is asked and what it reports. `bench/generator.ts` has the same types.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Job {
    FirstRecord { topic: String, timeout_ms: u64 },
    Produce(Round),
    Deliver(Round),
    Fetch(Round),
    Transact(Round),
    TouchPages { bytes: usize },
}

/// Sending stops at `duration_ms` or after `max_bytes` of record batches, whichever comes first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Round {
    pub(crate) topic: String,
    pub(crate) shape: Shape,
    pub(crate) threads: NonZeroUsize,
    pub(crate) duration_ms: u64,
    pub(crate) max_bytes: u64,
    /// Gives each batch the time of its request, which costs a new CRC.
    #[serde(default)]
    pub(crate) stamps: bool,
    /// Consumers stop at the end of their partitions, in place of starting again.
    #[serde(default)]
    pub(crate) reads_once: bool,
    pub(crate) tls: Option<Tls>,
}

/// The broker's other listener, which takes the timed connections.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tls {
    pub(crate) address: String,
    /// The PEM certificate that signed the broker's.
    pub(crate) authority_file: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shape {
    pub(crate) connections: NonZeroUsize,
    pub(crate) in_flight: NonZeroUsize,
    pub(crate) partitions: NonZeroUsize,
    pub(crate) partitions_per_request: NonZeroUsize,
    pub(crate) records_per_batch: NonZeroUsize,
    pub(crate) record_bytes: usize,
    /// Over all connections. Without it, each answer makes room for the next request.
    pub(crate) requests_per_second: Option<NonZeroU32>,
}

impl Shape {
    pub(crate) fn records_per_request(&self) -> usize {
        self.partitions_per_request.get() * self.records_per_batch.get()
    }

    /// The sets of partitions that one request addresses.
    pub(crate) fn partition_groups(&self) -> Result<Vec<Vec<usize>>> {
        let (all, each) = (self.partitions.get(), self.partitions_per_request.get());
        ensure!(all % each == 0, "{all} partitions do not split into requests of {each}");
        Ok((0..all).step_by(each).map(|first| (first..first + each).collect()).collect())
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    pub(crate) requests: u64,
    pub(crate) records: u64,
    /// From the first request to the last answer.
    pub(crate) seconds: f64,
    pub(crate) median_latency_us: u32,
    pub(crate) p99_latency_us: u32,
}

impl Report {
    pub(crate) fn set_latencies(&mut self, mut latencies_us: Vec<u32>) -> Result<()> {
        let count = latencies_us.len();
        ensure!(count > 0, "no request could be sent");
        let mut percentile =
            |percent: usize| *latencies_us.select_nth_unstable(count * percent / 100).1;
        self.median_latency_us = percentile(50);
        self.p99_latency_us = percentile(99);
        Ok(())
    }
}
