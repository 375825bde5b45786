//! Runs one job against a broker: `klamm-load HOST:PORT JOB`, with the job and its report as JSON.
//!
//! It shares no code with Klamm, so that it is as foreign to one broker as to the other.

mod admin;
mod batch;
mod connection;
mod delivery;
mod fetch;
mod job;
mod pages;
mod produce;
mod round;
mod schedule;
mod stream;
mod transact;
mod wire;

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::job::Job;

fn main() -> ExitCode {
    match run() {
        Ok(report) => {
            println!("{report}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<Value> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [address, job] = args.as_slice() else { bail!("usage: klamm-load HOST:PORT JOB") };
    Ok(match serde_json::from_str(job).context("bad job")? {
        Job::FirstRecord { topic, timeout_ms } => {
            admin::produce_first_record(address, &topic, Duration::from_millis(timeout_ms))?;
            json!({})
        }
        Job::Produce(round) => json!(produce::run(address, &round)?),
        Job::Deliver(round) => json!(delivery::run(address, &round)?),
        Job::Fetch(round) => json!(fetch::run(address, &round)?),
        Job::Transact(round) => json!(transact::run(address, &round)?),
        Job::TouchPages { bytes } => {
            let _kept = pages::touch(bytes);
            println!("touched");
            // The input ends when the benchmark does, however that comes about.
            io::copy(&mut io::stdin(), &mut io::sink())?;
            json!({})
        }
    })
}
