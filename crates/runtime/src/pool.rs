use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::Supervisor;

type Job = Box<dyn FnOnce() + Send>;

/// Threads for work that blocks or burns CPU. Its queue has no limit of its own: whoever submits
/// bounds the jobs outstanding. Dropping the pool runs what is queued and joins the threads.
pub struct Pool {
    submitter: Submitter,
    threads: Vec<JoinHandle<()>>,
}

#[derive(Clone)]
pub struct Submitter(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    /// One for each thread, so that the thread that slept last, whose caches are warm, wakes first.
    wakers: Vec<Condvar>,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    sleeping: Vec<usize>,
    /// When each thread began the job that it is running.
    busy_since: Vec<Option<Instant>>,
    busy: Duration,
    stopping: bool,
}

impl Pool {
    pub fn start(name: &str, size: usize, supervisor: &Supervisor) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            state: Mutex::new(State { busy_since: vec![None; size], ..State::default() }),
            wakers: (0..size).map(|_| Condvar::new()).collect(),
        });
        let mut pool = Self { submitter: Submitter(Arc::clone(&shared)), threads: Vec::new() };
        for index in 0..size {
            let shared = Arc::clone(&shared);
            let thread = supervisor.spawn(format!("{name}-{index}"), move || shared.work(index))?;
            pool.threads.push(thread);
        }
        Ok(pool)
    }

    pub fn submitter(&self) -> &Submitter {
        &self.submitter
    }

    /// Time spent in jobs so far, running ones included, summed over the threads.
    pub fn busy_time(&self) -> Duration {
        let state = self.submitter.0.state.lock();
        state.busy + state.busy_since.iter().flatten().map(Instant::elapsed).sum::<Duration>()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let shared = &self.submitter.0;
        shared.state.lock().stopping = true;
        for waker in &shared.wakers {
            waker.notify_one();
        }
        for thread in self.threads.drain(..) {
            // The supervisor has reported a panic already.
            let _ = thread.join();
        }
    }
}

impl Submitter {
    pub fn submit(&self, job: impl FnOnce() + Send + 'static) {
        let job = Box::new(job);
        let sleeper = {
            let mut state = self.0.state.lock();
            state.jobs.push_back(job);
            state.sleeping.pop()
        };
        if let Some(index) = sleeper {
            self.0.wakers[index].notify_one();
        }
    }

    /// Whether jobs are waiting for a thread, so that a long-running one should give way.
    pub fn has_backlog(&self) -> bool {
        !self.0.state.lock().jobs.is_empty()
    }
}

impl Shared {
    fn work(&self, index: usize) {
        let mut state = self.state.lock();
        loop {
            if let Some(job) = state.jobs.pop_front() {
                let started = Instant::now();
                state.busy_since[index] = Some(started);
                MutexGuard::unlocked(&mut state, job);
                state.busy_since[index] = None;
                state.busy += started.elapsed();
            } else if state.stopping {
                return;
            } else {
                state.sleeping.push(index);
                // parking_lot's waits have no spurious wake-ups, so no thread is listed twice.
                self.wakers[index].wait(&mut state);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::{Barrier, mpsc};

    fn pool(size: usize) -> Pool {
        Pool::start("test", size, &Supervisor::new(|message| panic!("{message}"))).unwrap()
    }

    #[test]
    fn runs_as_many_jobs_at_once_as_it_has_threads() {
        let pool = pool(4);
        let all_running = Arc::new(Barrier::new(5));
        for _ in 0..4 {
            let all_running = Arc::clone(&all_running);
            pool.submitter().submit(move || _ = all_running.wait());
        }
        all_running.wait();
        assert!(pool.busy_time() > Duration::ZERO);
    }

    #[test]
    fn finishes_queued_jobs_before_it_stops() {
        let pool = pool(1);
        let (done, finished) = mpsc::channel();
        for job in 0..100 {
            let done = done.clone();
            pool.submitter().submit(move || done.send(job).unwrap());
        }
        drop(pool);
        assert!(finished.try_iter().eq(0..100));
    }
}
