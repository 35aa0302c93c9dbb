//! The configuration file.

pub mod list;
