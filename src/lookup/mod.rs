//! Facts that have to be fetched: DNS, range lists, keys, robots.txt and the other nodes' turns.

pub mod cluster;
pub mod robots;
pub mod verify;
