use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Of one batch, while records flow. The handlers need about 50 µs for each.
const MAX_ERRANDS_PER_BATCH: usize = 4;
/// After this long without a Produce or Fetch, errands go in full batches, which cost less.
const QUIET: Duration = Duration::from_millis(100);

/// First in, first out, except that Produce and Fetch pass a crowd of errands, which is all else:
/// the joins of a large group would hold them up for tens of milliseconds. No errand passes anything.
pub(crate) struct FairQueue<Entry> {
    /// Each with its number of arrival.
    data: VecDeque<(u64, Entry)>,
    errands: VecDeque<(u64, Entry)>,
    arrivals: u64,
    busy_until: Option<Instant>,
}

impl<Entry> Default for FairQueue<Entry> {
    fn default() -> Self {
        Self { data: VecDeque::new(), errands: VecDeque::new(), arrivals: 0, busy_until: None }
    }
}

impl<Entry> FairQueue<Entry> {
    pub(crate) fn is_empty(&self) -> bool {
        self.data.is_empty() && self.errands.is_empty()
    }

    pub(crate) fn push(&mut self, entry: Entry, moves_records: bool) {
        let queue = if moves_records { &mut self.data } else { &mut self.errands };
        queue.push_back((self.arrivals, entry));
        self.arrivals += 1;
    }

    pub(crate) fn take(&mut self, max: usize, now: Instant, taken: &mut Vec<Entry>) {
        if !self.data.is_empty() {
            self.busy_until = Some(now + QUIET);
        }
        let is_busy = self.busy_until.is_some_and(|until| now < until);
        let mut errands_left = if is_busy { MAX_ERRANDS_PER_BATCH } else { max };
        for _ in 0..max {
            let next_data = self.data.front().map_or(u64::MAX, |entry| entry.0);
            let queue = match self.errands.front() {
                Some((arrival, _)) if errands_left > 0 && *arrival < next_data => {
                    errands_left -= 1;
                    &mut self.errands
                }
                _ => &mut self.data,
            };
            let Some((_, entry)) = queue.pop_front() else { break };
            taken.push(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_of(entries: &str) -> FairQueue<char> {
        let mut queue = FairQueue::default();
        entries.chars().for_each(|entry| queue.push(entry, entry.is_uppercase()));
        queue
    }

    fn take(queue: &mut FairQueue<char>, max: usize, now: Instant) -> String {
        let mut taken = Vec::new();
        queue.take(max, now, &mut taken);
        taken.into_iter().collect()
    }

    #[test]
    fn records_pass_a_crowd_of_errands_until_they_stop_flowing() {
        let (mut queue, now) = (queue_of("abcdefghijklmnPoQ"), Instant::now());
        assert_eq!(take(&mut queue, 64, now), "abcdPQ");
        assert_eq!(take(&mut queue, 64, now), "efgh");
        assert_eq!(take(&mut queue, 64, now + QUIET), "ijklmno");
        assert!(queue.is_empty());
    }

    #[test]
    fn an_errand_neither_passes_nor_starves() {
        let (mut queue, now) = (queue_of("PQRaSbT"), Instant::now());
        let batches: Vec<_> = (0..4).map(|_| take(&mut queue, 2, now)).collect();
        assert_eq!(batches, ["PQ", "Ra", "Sb", "T"]);
    }
}
