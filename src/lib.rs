//! A reverse proxy that makes crawler politeness binding.

pub mod admission;
pub mod clock;
pub mod config;
pub mod identity;
pub mod lookup;
pub mod loopback;
pub mod moment;
pub mod robots;
pub mod surge;
