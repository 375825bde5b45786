//! What the redb file holds, and the transactions over it.

use redb::{Database, ReadableDatabase, ReadableTable, Table, TableDefinition, WriteTransaction};

use crate::{Snapshot, StoreError, Tail, value};

/// The batches from the start offset up to the end offset.
const BATCHES: TableDefinition<u64, &[u8]> = TableDefinition::new("batches");
const STATE: TableDefinition<&str, &[u8]> = TableDefinition::new("state");

const CLUSTER_ID: &str = "cluster id";
const START_OFFSET: &str = "start offset";
const END_OFFSET: &str = "end offset";
/// Stands for all below the start offset, and is absent while that is 0.
const SNAPSHOT: &str = "snapshot";

pub(crate) fn initialize(database: &Database, cluster_id: &str) -> Result<(), StoreError> {
    let transaction = database.begin_write()?;
    transaction.open_table(BATCHES)?;
    {
        let mut state = transaction.open_table(STATE)?;
        put(&mut state, CLUSTER_ID, cluster_id.as_bytes())?;
        put(&mut state, START_OFFSET, &0u64.to_le_bytes())?;
        put(&mut state, END_OFFSET, &0u64.to_le_bytes())?;
    }
    Ok(transaction.commit()?)
}

pub(crate) fn cluster_id(database: &Database) -> Result<String, StoreError> {
    let state = database.begin_read()?.open_table(STATE)?;
    String::from_utf8(get(&state, CLUSTER_ID)?).map_err(|_| malformed(CLUSTER_ID))
}

pub(crate) fn append(
    database: &Database,
    offset: u64,
    batches: &[Vec<u8>],
) -> Result<(), StoreError> {
    let transaction = database.begin_write()?;
    {
        let mut state = transaction.open_table(STATE)?;
        let end_offset = get_offset(&state, END_OFFSET)?;
        if offset != end_offset {
            return Err(StoreError::Conflict { offset, end_offset });
        }
        let mut table = transaction.open_table(BATCHES)?;
        for (key, batch) in (offset..).zip(batches) {
            table.insert(key, value::encode(&key.to_le_bytes(), batch).as_slice())?;
        }
        put(&mut state, END_OFFSET, &(offset + batches.len() as u64).to_le_bytes())?;
    }
    commit_twice(database, transaction)
}

pub(crate) fn save_snapshot(database: &Database, snapshot: &Snapshot) -> Result<(), StoreError> {
    let transaction = database.begin_write()?;
    {
        let mut state = transaction.open_table(STATE)?;
        let end_offset = get_offset(&state, END_OFFSET)?;
        if snapshot.end_offset > end_offset {
            return Err(StoreError::Conflict { offset: snapshot.end_offset, end_offset });
        }
        if snapshot.end_offset <= get_offset(&state, START_OFFSET)? {
            return Ok(());
        }
        put(&mut state, SNAPSHOT, &snapshot.data)?;
        put(&mut state, START_OFFSET, &snapshot.end_offset.to_le_bytes())?;
        transaction.open_table(BATCHES)?.retain_in(..snapshot.end_offset, |_, _| false)?;
    }
    commit_twice(database, transaction)
}

pub(crate) fn read(database: &Database, offset: u64) -> Result<Tail, StoreError> {
    let transaction = database.begin_read()?;
    let state = transaction.open_table(STATE)?;
    let start_offset = get_offset(&state, START_OFFSET)?;
    let end_offset = get_offset(&state, END_OFFSET)?;
    if offset > end_offset {
        return Err(StoreError::Conflict { offset, end_offset });
    }
    let snapshot = if offset < start_offset {
        Some(Snapshot { end_offset: start_offset, data: get(&state, SNAPSHOT)? })
    } else {
        None
    };
    let table = transaction.open_table(BATCHES)?;
    let mut batches = Vec::new();
    for key in offset.max(start_offset)..end_offset {
        let stored = table.get(key)?.ok_or_else(|| malformed(&format!("batch at {key}")))?;
        batches.push(value::decode(&key.to_le_bytes(), stored.value())?.to_vec());
    }
    Ok(Tail { snapshot, batches })
}

/// redb keeps its last two commits. After a crash it takes a damaged last one for a torn write,
/// and falls back to the other without a word, which could forget a topic or hand out producer ids
/// again. An empty commit on top leaves the same data in both. It takes the two syncs that redb's
/// two-phase commit takes, and also covers the unchecksummed bit that says which commit is last.
fn commit_twice(database: &Database, transaction: WriteTransaction) -> Result<(), StoreError> {
    transaction.commit()?;
    Ok(database.begin_write()?.commit()?)
}

fn put(state: &mut Table<&str, &[u8]>, key: &str, payload: &[u8]) -> Result<(), StoreError> {
    state.insert(key, value::encode(key.as_bytes(), payload).as_slice())?;
    Ok(())
}

fn get(
    state: &impl ReadableTable<&'static str, &'static [u8]>,
    key: &str,
) -> Result<Vec<u8>, StoreError> {
    let stored = state.get(key)?.ok_or_else(|| malformed(key))?;
    Ok(value::decode(key.as_bytes(), stored.value())?.to_vec())
}

fn get_offset(
    state: &impl ReadableTable<&'static str, &'static [u8]>,
    key: &str,
) -> Result<u64, StoreError> {
    get(state, key)?.try_into().map(u64::from_le_bytes).map_err(|_| malformed(key))
}

fn malformed(what: &str) -> StoreError {
    StoreError::Damaged(format!("the {what} is missing or malformed"))
}
