//! What a simulated disk holds, and what is left of that after a power cut.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

/// Small, so that even a short batch spans several.
const PAGE_BYTES: usize = 32;

/// What a power cut takes, of all that was not synced.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Loss {
    Everything,
    Content,
    Entries,
    /// Each file keeps half of what it has gained.
    TornTail,
    /// Each file keeps its size and its last bytes, with zeros before them.
    Hole,
    /// Files that were removed stay so, but none was made or renamed.
    AllButRemovals,
    /// This seed picks the pages that each file keeps, its size, and the entries that have changed.
    Scattered(u64),
}

pub(crate) const LOSSES: [Loss; 6] = [
    Loss::Everything,
    Loss::Content,
    Loss::Entries,
    Loss::TornTail,
    Loss::Hole,
    Loss::AllButRemovals,
];

#[derive(Clone, Default)]
pub(super) struct Inode {
    pub(super) now: Content,
    pub(super) synced: Content,
    /// Bytes whose write-back has failed. As on Linux, they stay readable and count as written.
    pub(super) unwritten: Range<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Content {
    pub(super) bytes: Vec<u8>,
    /// `Some` in a directory.
    pub(super) entries: Option<Entries>,
}

type Entries = BTreeMap<String, usize>;

pub(super) fn after_power_cut(inodes: &[Inode], loss: Loss) -> Vec<Inode> {
    let mut rng = Rng::with_seed(if let Loss::Scattered(seed) = loss { seed } else { 0 });
    // One draw for each file, so that a rename is kept or lost as a whole.
    let is_kept: Vec<_> = inodes.iter().map(|_| rng.bool()).collect();
    let after = |inode: &Inode| {
        let (now, synced) = (inode.writable(), &inode.synced);
        let entries = now.entries.as_ref().zip(synced.entries.as_ref());
        Inode::holding(Content {
            entries: entries.map(|(now, synced)| entries_after(now, synced, loss, &is_kept)),
            bytes: bytes_after(now.bytes, &synced.bytes, loss, &mut rng),
        })
    };
    let mut left: Vec<_> = inodes.iter().map(after).collect();
    keep_one_name(inodes, &mut left);
    left
}

/// What has arrived in another directory has left the first.
fn keep_one_name(before: &[Inode], left: &mut [Inode]) {
    let links = |inodes: &[Inode]| -> BTreeSet<_> {
        let dirs =
            inodes.iter().enumerate().filter_map(|(dir, it)| Some((dir, it.now.entries.as_ref()?)));
        dirs.flat_map(|(dir, entries)| entries.values().map(move |inode| (*inode, dir))).collect()
    };
    let arrived: BTreeMap<_, _> = links(before).intersection(&links(left)).copied().collect();
    for (dir, inode) in left.iter_mut().enumerate() {
        for entries in [&mut inode.now.entries, &mut inode.synced.entries].into_iter().flatten() {
            entries.retain(|_, it| arrived.get(it).is_none_or(|place| *place == dir));
        }
    }
}

fn bytes_after(now: Vec<u8>, synced: &[u8], loss: Loss, rng: &mut Rng) -> Vec<u8> {
    if now == synced {
        return now;
    }
    let gained = now.strip_prefix(synced).unwrap_or_default();
    let (first_half, second_half) = gained.split_at(gained.len() / 2);
    match loss {
        Loss::Everything | Loss::Content | Loss::AllButRemovals => synced.to_vec(),
        Loss::Entries => now,
        Loss::TornTail => [synced, first_half].concat(),
        Loss::Hole => [synced, &vec![0; first_half.len()], second_half].concat(),
        Loss::Scattered(_) => {
            let (shorter, longer) = (now.len().min(synced.len()), now.len().max(synced.len()));
            let mut bytes = synced.to_vec();
            bytes.resize([shorter, longer, longer, rng.usize(shorter..=longer)][rng.usize(..4)], 0);
            let lost_share = [0.0, 0.1, 0.5, 1.0][rng.usize(..4)];
            for (page, written) in bytes.chunks_mut(PAGE_BYTES).zip(now.chunks(PAGE_BYTES)) {
                if rng.f32() >= lost_share {
                    let length = page.len().min(written.len());
                    page[..length].copy_from_slice(&written[..length]);
                }
            }
            bytes
        }
    }
}

fn entries_after(now: &Entries, synced: &Entries, loss: Loss, is_kept: &[bool]) -> Entries {
    let is_linked = |inode: &usize| now.values().any(|it| it == inode);
    let mut entries = synced.clone();
    match loss {
        Loss::Everything | Loss::Entries => {}
        Loss::Content | Loss::TornTail | Loss::Hole => entries = now.clone(),
        Loss::AllButRemovals => {
            entries.retain(|name, inode| now.contains_key(name) || is_linked(inode));
        }
        Loss::Scattered(_) => {
            // A file that another has replaced goes only with that one's arrival.
            entries.retain(|name, it| !is_kept[*it] || (now.contains_key(name) && !is_linked(it)));
            // The log relies on it that a folder's first file arrives no later than the others.
            let arrives =
                |(name, it): &(String, usize)| is_kept[*it] || name.starts_with("topic-id");
            entries.extend(now.clone().into_iter().filter(arrives));
        }
    }
    entries
}

impl Inode {
    pub(super) fn directory() -> Self {
        Self::holding(Content { bytes: Vec::new(), entries: Some(Entries::new()) })
    }

    fn holding(content: Content) -> Self {
        Self { now: content.clone(), synced: content, unwritten: 0..0 }
    }

    /// What a sync would put on the disk.
    pub(super) fn writable(&self) -> Content {
        let mut content = self.now.clone();
        content.bytes.get_mut(self.unwritten.clone()).unwrap_or_default().fill(0);
        content
    }

    pub(super) fn fail_write_back(&mut self) {
        self.unwritten = self.synced.bytes.len()..self.now.bytes.len();
    }
}
