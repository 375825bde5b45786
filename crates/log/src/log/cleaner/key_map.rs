//! The latest offset of each key, in bounded memory. It holds the keys themselves, not digests of
//! them, so that no key can be taken for another.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

const OFFSET_BYTES: usize = size_of::<i64>();
const PREFIX_BYTES: usize = OFFSET_BYTES + size_of::<u32>();

/// The table's five bytes a slot, at the moment of its growth, when the old and the new both exist.
const TABLE_BYTES_PER_KEY: usize = 18;

pub(super) struct KeyMap {
    /// For each key: its latest offset, its length, and its bytes.
    entries: Vec<u8>,
    /// Where each key's entry starts.
    table: HashTable<u32>,
    /// Randomly keyed, since producers choose the keys.
    hasher: RandomState,
    max_bytes: usize,
}

impl KeyMap {
    /// Takes memory only as keys arrive.
    pub(super) fn new(max_bytes: usize) -> Self {
        Self {
            entries: Vec::new(),
            table: HashTable::new(),
            hasher: RandomState::new(),
            max_bytes: max_bytes.min(u32::MAX as usize),
        }
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<i64> {
        let is_key = |at: &u32| key_at(&self.entries, *at) == key;
        let at = *self.table.find(self.hasher.hash_one(key), is_key)? as usize;
        self.entries[at..].first_chunk().copied().map(i64::from_ne_bytes)
    }

    /// Returns false if the key is new and there is no room. A first key always fits, so that
    /// every pass makes progress.
    pub(super) fn put(&mut self, key: &[u8], offset: i64) -> bool {
        let Self { entries, table, hasher, max_bytes } = self;
        let hash = hasher.hash_one(key);
        let room = max_bytes.saturating_sub((table.len() + 1) * TABLE_BYTES_PER_KEY);
        let (start, end) = (entries.len(), entries.len() + PREFIX_BYTES + key.len());
        if end > room && start > 0 && table.find(hash, |at| key_at(entries, *at) == key).is_none() {
            return false;
        }
        let rehash = |at: &u32| hasher.hash_one(key_at(entries, *at));
        match table.entry(hash, |at| key_at(entries, *at) == key, rehash) {
            Entry::Occupied(entry) => {
                let at = *entry.get() as usize;
                entries[at..at + OFFSET_BYTES].copy_from_slice(&offset.to_ne_bytes());
            }
            Entry::Vacant(entry) => {
                entry.insert(start as u32);
                if end > entries.capacity() {
                    entries.reserve_exact((2 * start).min(room).max(end) - start);
                }
                entries.extend(offset.to_ne_bytes());
                entries.extend((key.len() as u32).to_ne_bytes());
                entries.extend_from_slice(key);
            }
        }
        true
    }
}

fn key_at(entries: &[u8], at: u32) -> &[u8] {
    let (prefix, rest) = entries[at as usize..].split_at(PREFIX_BYTES);
    let length = u32::from_ne_bytes(std::array::from_fn(|index| prefix[OFFSET_BYTES + index]));
    &rest[..length as usize]
}
