//! Which partition each folder name belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::log::Log;

/// Locked while its log is opened or deleted, so that different logs can be recovered at the same time.
#[derive(Default)]
pub(super) struct Partition {
    pub(super) log: Option<Arc<Log>>,
    pub(super) may_be_on_disk: bool,
}

pub(super) type Slot = Arc<Mutex<Partition>>;

/// The name that has the folder already, and differs only in case.
pub(super) struct Twin(pub(super) String);

/// Where the file system ignores case, as macOS's does by default, the topics `orders` and `Orders`
/// would write over each other's segments. There the first to come keeps the folder.
#[derive(Clone)]
pub(super) struct Slots {
    ignores_case: bool,
    by_key: HashMap<String, (String, Slot)>,
}

impl Slots {
    pub(super) fn new(names_on_disk: Vec<String>, ignores_case: bool) -> Self {
        let mut slots = Self { ignores_case, by_key: HashMap::new() };
        for name in names_on_disk {
            let partition = Mutex::new(Partition { log: None, may_be_on_disk: true });
            slots.by_key.insert(slots.key(&name), (name, Arc::new(partition)));
        }
        slots
    }

    pub(super) fn claim(&mut self, name: &str) -> Result<Slot, Twin> {
        let entry = self.by_key.entry(self.key(name));
        let (owner, slot) = entry.or_insert_with(|| (name.to_owned(), Slot::default()));
        if owner == name { Ok(Arc::clone(slot)) } else { Err(Twin(owner.clone())) }
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.by_key.remove(&self.key(name));
    }

    pub(super) fn into_named(self) -> impl Iterator<Item = (String, Slot)> {
        self.by_key.into_values()
    }

    fn key(&self, name: &str) -> String {
        if self.ignores_case { name.to_ascii_lowercase() } else { name.to_owned() }
    }
}
