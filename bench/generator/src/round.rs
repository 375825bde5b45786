//! One timed round: every connection keeps its requests in flight until a limit is reached.

use std::io::ErrorKind;
use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mio::{Events, Interest, Poll, Token};

use crate::admin::REQUEST_TIMEOUT;
use crate::connection::{Client, Connection, Tally};
use crate::job::{Report, Round};
use crate::schedule::Schedule;
use crate::stream::Stream;

/// One thread's part of a round.
#[derive(Clone, Copy)]
struct Limits {
    in_flight: usize,
    deadline: Instant,
    max_bytes: u64,
}

/// Connects and prepares every client before the clock starts.
pub(crate) fn run<C: Client>(
    address: &str,
    round: &Round,
    client_for_connection: impl Fn(usize) -> C,
) -> Result<Report> {
    let count = round.shape.connections.get();
    let threads = round.threads.get().min(count);
    let connections = (0..count)
        .map(|index| {
            let stream = Stream::open(address, round.tls.as_ref())?;
            Ok(Mutex::new(Connection::new(stream, client_for_connection(index))))
        })
        .collect::<Result<Vec<_>>>()?;
    let start = Instant::now();
    let schedule = Schedule::of(round, start);
    for (index, connection) in connections.iter().enumerate() {
        lock(connection).schedule = schedule.map(|it| it.share(index, count));
    }
    let limits = Limits {
        in_flight: round.shape.in_flight.get(),
        deadline: start + Duration::from_millis(round.duration_ms),
        max_bytes: round.max_bytes / threads as u64,
    };
    let tallies = thread::scope(|scope| {
        let running: Vec<_> = (0..threads)
            .map(|thread| connections.iter().skip(thread).step_by(threads).collect::<Vec<_>>())
            .map(|share| scope.spawn(move || drive(&share, limits)))
            .collect();
        let paced = schedule.map_or(Ok(()), |it| pace(&connections, it, limits.in_flight));
        // A wrong answer says more than the failed write that follows it.
        let tallies = running.into_iter().map(join).collect::<Result<Vec<_>>>()?;
        paced.map(|()| tallies)
    })?;

    let mut report = Report { seconds: start.elapsed().as_secs_f64(), ..Report::default() };
    report.records = tallies.iter().map(|tally| tally.records).sum();
    let latencies_us: Vec<u32> = tallies.into_iter().flat_map(|it| it.latencies_us).collect();
    report.requests = latencies_us.len() as u64;
    report.set_latencies(latencies_us)?;
    Ok(report)
}

pub(crate) fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// Only [`pace`] ever contends for a connection.
fn lock<C>(connection: &Mutex<Connection<C>>) -> MutexGuard<'_, Connection<C>> {
    connection.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends each request when it is due. That takes a thread, since a poll's timeout counts in whole
/// milliseconds. A request that finds its connection full is sent after the next answer.
fn pace<C: Client>(
    connections: &[Mutex<Connection<C>>],
    schedule: Schedule,
    in_flight: usize,
) -> Result<()> {
    let times = (0..).map_while(|number| schedule.due(number));
    for (due, connection) in times.zip(connections.iter().cycle()) {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        lock(connection).send(in_flight)?;
    }
    Ok(())
}

fn drive<C: Client>(connections: &[&Mutex<Connection<C>>], limits: Limits) -> Result<Tally> {
    let mut poll = Poll::new()?;
    let mut events = Events::with_capacity(connections.len());
    for (index, connection) in connections.iter().enumerate() {
        let mut connection = lock(connection);
        let interest = Interest::READABLE | Interest::WRITABLE;
        poll.registry().register(connection.stream.socket(), Token(index), interest)?;
        connection.send(limits.in_flight)?;
    }
    let mut tally = Tally::default();
    while !connections.iter().all(|it| lock(it).is_done()) {
        match poll.poll(&mut events, Some(REQUEST_TIMEOUT)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            result => result?,
        }
        ensure!(!events.is_empty(), "the broker answered nothing for {REQUEST_TIMEOUT:?}");
        let in_time = Instant::now() < limits.deadline;
        for event in &events {
            let mut connection = lock(connections[event.token().0]);
            if event.is_readable() {
                connection.receive(&mut tally)?;
            }
            ensure!(!event.is_read_closed(), "the broker closed a connection");
            let go_on = connection.schedule.is_some() || in_time && tally.bytes < limits.max_bytes;
            connection.send(if go_on { limits.in_flight } else { 0 })?;
        }
    }
    Ok(tally)
}
