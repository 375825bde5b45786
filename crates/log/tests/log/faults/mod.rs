//! Every operation of a log meets every fault of a disk, and a model says what must be left.

mod harms;
mod histories;
mod matrix;
mod model;
mod operations;
mod world;
