//! One timed round: every connection keeps its requests in flight until a limit is reached.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::panic::resume_unwind;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mio::{Events, Interest, Poll, Token};

use crate::admin::REQUEST_TIMEOUT;
use crate::connection::{Client, Connection, Tally};
use crate::job::{Report, Round};

/// One thread's part of a round.
#[derive(Clone, Copy)]
struct Limits {
    in_flight: usize,
    deadline: Instant,
    max_bytes: u64,
}

/// Connects and prepares every client before the clock starts.
pub(crate) fn run<C: Client>(
    address: SocketAddr,
    round: &Round,
    client_for_connection: impl Fn(usize) -> C,
) -> Result<Report> {
    let threads = round.threads.min(round.shape.connections).get();
    let mut shares: Vec<Vec<_>> = (0..threads).map(|_| Vec::new()).collect();
    for index in 0..round.shape.connections.get() {
        shares[index % threads].push(Connection::open(address, client_for_connection(index))?);
    }
    let start = Instant::now();
    let limits = Limits {
        in_flight: round.shape.in_flight.get(),
        deadline: start + Duration::from_millis(round.duration_ms),
        max_bytes: round.max_bytes / threads as u64,
    };
    let tallies = thread::scope(|scope| {
        let running: Vec<_> =
            shares.iter_mut().map(|share| scope.spawn(move || drive(share, limits))).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect::<Result<Vec<_>>>()
    })?;
    report(tallies, start.elapsed())
}

fn drive<C: Client>(connections: &mut [Connection<C>], limits: Limits) -> Result<Tally> {
    let mut poll = Poll::new()?;
    let mut events = Events::with_capacity(connections.len());
    for (index, connection) in connections.iter_mut().enumerate() {
        let interest = Interest::READABLE | Interest::WRITABLE;
        poll.registry().register(&mut connection.stream, Token(index), interest)?;
        connection.send(limits.in_flight)?;
    }
    let mut tally = Tally::default();
    while !connections.iter().all(Connection::is_idle) {
        match poll.poll(&mut events, Some(REQUEST_TIMEOUT)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            result => result?,
        }
        ensure!(!events.is_empty(), "the broker answered nothing for {REQUEST_TIMEOUT:?}");
        let in_time = Instant::now() < limits.deadline;
        for event in &events {
            let connection = &mut connections[event.token().0];
            if event.is_readable() {
                connection.receive(&mut tally)?;
            }
            ensure!(!event.is_read_closed(), "the broker closed a connection");
            let go_on = in_time && tally.bytes < limits.max_bytes;
            connection.send(if go_on { limits.in_flight } else { 0 })?;
        }
    }
    Ok(tally)
}

fn report(tallies: Vec<Tally>, elapsed: Duration) -> Result<Report> {
    let records = tallies.iter().map(|tally| tally.records).sum();
    let mut latencies: Vec<u32> = tallies.into_iter().flat_map(|it| it.latencies_us).collect();
    let requests = latencies.len();
    ensure!(requests > 0, "no request could be sent");
    let mut percentile =
        |percent: usize| *latencies.select_nth_unstable(requests * percent / 100).1;
    Ok(Report {
        requests: requests as u64,
        records,
        seconds: elapsed.as_secs_f64(),
        median_latency_us: percentile(50),
        p99_latency_us: percentile(99),
    })
}
