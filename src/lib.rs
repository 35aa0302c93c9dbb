//! A reverse proxy that makes crawler politeness binding.

pub mod admin;
pub mod admission;
pub mod clock;
pub mod commands;
pub mod config;
pub mod fingerprint;
pub mod identity;
pub mod lookup;
pub mod loopback;
pub mod moment;
pub mod net;
pub mod node;
pub mod origin;
pub mod pacing;
pub mod policy;
pub mod proxy;
pub mod record;
pub mod replay;
pub mod robots;
pub mod server;
pub mod surge;

// Named in Cargo.toml only to set its features.
use log as _;
