//! The log's behaviour, through its public interface. One binary, so that it links once.

mod appends;
mod codecs;
mod crashes;
mod damage;
mod data_folder;
mod disk_faults;
mod epochs;
mod idempotence;
mod key_values;
mod reads;
mod segments;
mod support;
mod timestamps;
mod validation;
