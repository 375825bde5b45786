use std::collections::VecDeque;

/// Produce requests that one connection may have unanswered. Clients keep 5 in flight, or many
/// more without idempotence. One connection can take half the room of eight I/O threads.
const MAX_PIPELINED_REQUESTS: usize = 16;

/// Keeps a connection's requests in order. Produce requests overlap; any other request runs
/// alone, as every request does in Kafka. A request counts until its answer has been written, so
/// a client that does not read is not read from.
pub(crate) struct Pipeline<Answer> {
    next_sequence: u64,
    /// The newest requests, from the oldest one whose answer has not left for the socket.
    answers: VecDeque<Option<Answer>>,
    being_written: usize,
    runs_alone: bool,
}

impl<Answer> Default for Pipeline<Answer> {
    fn default() -> Self {
        Self { next_sequence: 0, answers: VecDeque::new(), being_written: 0, runs_alone: false }
    }
}

impl<Answer> Pipeline<Answer> {
    pub(crate) fn can_admit(&self, is_produce: bool) -> bool {
        let in_flight = self.answers.len() + self.being_written;
        in_flight == 0 || (is_produce && !self.runs_alone && in_flight < MAX_PIPELINED_REQUESTS)
    }

    /// Gives the request its sequence number.
    pub(crate) fn admit(&mut self, is_produce: bool) -> u64 {
        self.runs_alone = !is_produce;
        self.answers.push_back(None);
        self.next_sequence += 1;
        self.next_sequence - 1
    }

    pub(crate) fn answer(&mut self, sequence: u64, answer: Answer) {
        let index = self.answers.len() - (self.next_sequence - sequence) as usize;
        self.answers[index] = Some(answer);
    }

    /// The next answer to write, once all before it have been given out.
    pub(crate) fn next_answer(&mut self) -> Option<Answer> {
        let answer = self.answers.front_mut()?.take()?;
        self.answers.pop_front();
        self.being_written += 1;
        Some(answer)
    }

    /// Every answer given out so far has been written.
    pub(crate) fn all_written(&mut self) {
        self.being_written = 0;
    }

    pub(crate) fn awaits_handlers(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Whether it waits for appends, whose time a client cannot choose as it can a Fetch's.
    pub(crate) fn awaits_produce(&self) -> bool {
        self.awaits_handlers() && !self.runs_alone
    }

    pub(crate) fn has_admitted_any(&self) -> bool {
        self.next_sequence > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn answers_leave_in_request_order_and_other_apis_run_alone(
            steps in proptest::collection::vec((0..8u8, any::<usize>()), 0..400),
        ) {
            let mut pipeline = Pipeline::default();
            let mut unanswered = Vec::new();
            let mut in_flight = VecDeque::new();
            for (step, pick) in steps {
                let is_produce = step > 0;
                match step {
                    0..=4 if pipeline.can_admit(is_produce) => {
                        let sequence = pipeline.admit(is_produce);
                        unanswered.push(sequence);
                        in_flight.push_back((sequence, is_produce));
                    }
                    5 | 6 if !unanswered.is_empty() => {
                        let sequence = unanswered.swap_remove(pick % unanswered.len());
                        pipeline.answer(sequence, sequence);
                    }
                    7 => {
                        while let Some(sequence) = pipeline.next_answer() {
                            prop_assert_eq!(sequence, in_flight.pop_front().unwrap().0);
                        }
                        pipeline.all_written();
                    }
                    _ => {}
                }
                prop_assert!(in_flight.len() <= MAX_PIPELINED_REQUESTS);
                prop_assert!(in_flight.len() < 2 || in_flight.iter().all(|request| request.1));
            }
        }
    }

    #[test]
    fn an_unwritten_answer_holds_back_the_next_request() {
        let mut pipeline = Pipeline::default();
        let sequence = pipeline.admit(false);
        pipeline.answer(sequence, ());
        pipeline.next_answer().unwrap();
        assert!(!pipeline.can_admit(true));
        pipeline.all_written();
        assert!(pipeline.can_admit(false));
    }
}
