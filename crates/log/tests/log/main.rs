//! The log's behaviour, through its public interface. One binary, so that it links once.

mod appends;
mod clean_marker;
mod cleanup_crashes;
mod codecs;
mod compaction;
mod compaction_races;
mod crashes;
mod damage;
mod data_folder;
mod deletion;
mod disk_faults;
mod epochs;
mod following;
mod histories;
mod idempotence;
mod key_values;
mod reads;
mod replica_histories;
mod retention;
mod segments;
mod support;
mod timestamps;
mod tombstone_limit;
mod truncation;
mod truncation_crashes;
mod validation;
