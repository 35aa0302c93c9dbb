//! The store of robots.txt copies: fetched once, refreshed in the background, bounded.

mod admission;
mod editions;
mod fetch;
mod report;
mod slot;
mod store;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;

pub use crate::robots::{Edition, Fetched, Reply};
use crate::robots::{Scheme, Settings};
pub use report::{CopyInfo, FetchCounts, Stats};
pub use store::Store;

/// An origin, as far as robots.txt needs one.
#[async_trait]
pub trait Source: Send + Sync {
    /// GETs `/robots.txt` with this Host and keeps at most `limit` bytes. None: no answer in time.
    async fn fetch(&self, scheme: Scheme, authority: &str, limit: usize) -> Option<Fetched>;

    /// The origin's identity, the same after a reload.
    fn id(&self) -> u64;

    /// The origin's IP address, written as a Host.
    fn own_address(&self) -> Option<String>;
}

/// Whose robots.txt is wanted.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub scheme: Scheme,
    /// The Host as sent, with its syntax checked.
    pub authority: &'a str,
    /// The config names this exact host.
    pub listed: bool,
    pub settings: &'a Arc<Settings>,
    pub source: &'a Arc<dyn Source>,
}
