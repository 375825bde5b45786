//! The aborted transactions whose markers a segment holds, as in Kafka's `.txnindex` files.

use std::ops::Range;

const VERSION_BYTES: usize = 2;
/// Version 0, then the fields of `Aborted`.
type Entry = [u8; VERSION_BYTES + 32];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Aborted {
    pub producer_id: i64,
    pub first_offset: i64,
    /// Of its marker.
    pub last_offset: i64,
    /// No transaction with a later marker in the segment begins below it.
    pub last_stable: i64,
}

impl Aborted {
    fn decode(entry: &Entry) -> Self {
        let fields = entry[VERSION_BYTES..].as_chunks().0;
        let [producer_id, first_offset, last_offset, last_stable] =
            std::array::from_fn(|index| i64::from_be_bytes(fields[index]));
        Self { producer_id, first_offset, last_offset, last_stable }
    }

    fn encode(self) -> Entry {
        let fields = [self.producer_id, self.first_offset, self.last_offset, self.last_stable];
        let mut entry = [0; size_of::<Entry>()];
        entry[VERSION_BYTES..].copy_from_slice(fields.map(i64::to_be_bytes).as_flattened());
        entry
    }
}

/// In the order of their markers, in which `last_stable` never falls.
#[derive(Debug, Default, Clone)]
pub(super) struct AbortedIndex {
    entries: Vec<Entry>,
    /// The lowest of their first offsets, which may lie in an earlier segment.
    pub(super) first_offset: Option<i64>,
}

impl AbortedIndex {
    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        Self::of(bytes.as_chunks().0)
    }

    fn of(entries: &[Entry]) -> Self {
        let first_offset = entries.iter().map(|entry| Aborted::decode(entry).first_offset).min();
        Self { entries: entries.to_vec(), first_offset }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.entries.as_flattened()
    }

    pub(super) fn add(&mut self, aborted: Aborted) {
        let Aborted { first_offset, .. } = aborted;
        // A scan that has rebuilt entries did not see the transactions that began before it.
        let last_stable = aborted.last_stable.min(first_offset);
        for entry in self.entries.iter_mut().rev() {
            let earlier = Aborted::decode(entry);
            if earlier.last_stable <= last_stable {
                break;
            }
            *entry = Aborted { last_stable, ..earlier }.encode();
        }
        self.first_offset = Some(self.first_offset.map_or(first_offset, |it| it.min(first_offset)));
        self.entries.push(aborted.encode());
    }

    fn count_below(&self, offset: i64) -> usize {
        self.entries.partition_point(|entry| Aborted::decode(entry).last_offset < offset)
    }

    /// Those whose markers lie below an offset.
    pub(super) fn below(&self, offset: i64) -> Self {
        Self::of(&self.entries[..self.count_below(offset)])
    }

    /// Adds those that begin before the range's end and end at or after its start.
    pub(super) fn collect(&self, offsets: &Range<i64>, output: &mut Vec<Aborted>) {
        for aborted in self.entries[self.count_below(offsets.start)..].iter().map(Aborted::decode) {
            if aborted.first_offset < offsets.end {
                output.push(aborted);
            }
            if aborted.last_stable >= offsets.end {
                break;
            }
        }
    }
}
