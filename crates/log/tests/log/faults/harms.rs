//! A file of a stopped broker is flipped, cut or lost. The log has all, or refuses.

use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;

use super::operations::Operation::*;
use super::world::World;
use crate::support::*;

#[derive(Debug, Clone, Copy)]
enum Harm {
    FlipBit(usize),
    CutTo(usize),
    Remove,
}

/// Returns whether the broker has refused.
fn check_harm(stopped: &World, path: &Path, harm: Harm) -> bool {
    let mut world = stopped.crashed(None);
    world.note(format!("{harm:?} in {path:?}"));
    match harm {
        Harm::FlipBit(bit) => world.disk.edit(path, |bytes| bytes[bit / 8] ^= 1 << (bit % 8)),
        Harm::CutTo(length) => world.disk.edit(path, |bytes| bytes.truncate(length)),
        Harm::Remove => world.disk.remove(path).unwrap(),
    }
    let name = path.file_name().unwrap().to_str().unwrap();
    let start = world.model.start_max;
    if name.starts_with("log-start.") {
        // Deleted records return, as far as their segments are left. An empty log loses its place.
        (world.model.start_min, world.model.empty_at) = (0, vec![0]);
    }
    let Ok(dir) = world.open_dir() else {
        assert_eq!(name, "klamm.json");
        return true;
    };
    let read = world.open_log(dir).and_then(|()| {
        world.model.start_max = start.min(world.model.acked_end);
        world.run(Read)
    });
    let may_refuse = name.ends_with(".log") || name.starts_with("log-start.");
    assert!(read.as_ref().err().is_none_or(|it| it.is_damage() && may_refuse), "{read:?}");
    read.is_err()
}

pub(super) fn check_any_harm(stopped: &World, rng: &mut Rng) {
    let (path, bytes) = rng.choice(stopped.disk.files()).unwrap();
    let harm = match rng.u8(..4) {
        _ if bytes.is_empty() => Harm::Remove,
        0 => Harm::Remove,
        1 => Harm::CutTo(rng.usize(..bytes.len())),
        _ => Harm::FlipBit(rng.usize(..8 * bytes.len())),
    };
    check_harm(stopped, &path, harm);
}

#[test]
fn no_flipped_cut_or_missing_file_leaves_a_silent_gap() {
    let mut world = World::new(compacted(), 1);
    world.play(&[Write(20), Commit, DeleteRecords(10), Compact, Elect, Write(8), Commit, Stop]);
    let (mut kinds, mut refused) = (BTreeSet::new(), BTreeSet::new());
    for (path, bytes) in world.disk.files() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let kind = name.trim_matches(|it: char| it.is_ascii_digit() || it == '.').to_owned();
        let flips = (0..8 * bytes.len()).step_by(37).map(Harm::FlipBit);
        let cuts = (0..bytes.len()).step_by(43).map(Harm::CutTo);
        for harm in flips.chain(cuts).chain([Harm::Remove]) {
            if check_harm(&world, &path, harm) {
                refused.insert(kind.clone());
            }
        }
        kinds.insert(kind);
    }
    let list = |kinds: BTreeSet<_>| Vec::from_iter(kinds).join(" ");
    assert_eq!(
        list(kinds),
        "compacted-to index klamm.checkpoint klamm.clean-shutdown klamm.json klamm.lock \
         klamm.reserve log log-start timeindex topic-id.id txnindex"
    );
    assert_eq!(list(refused), "klamm.json log");
}
