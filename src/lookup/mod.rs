//! Facts that have to be fetched: DNS, range lists, keys and robots.txt.

pub mod robots;
pub mod verify;
