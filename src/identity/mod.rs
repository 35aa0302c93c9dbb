//! Who is asking: the client's address, what its User-Agent claims, and how far that is trusted.

mod agent;
mod catalogue;
mod classify;
mod client;
mod domain;
mod entry;
mod kinds;
mod notation;
mod product;
mod range_list;
mod ranges;
pub mod signature;
#[cfg(test)]
pub(crate) mod tests;
mod trust;
mod words;

pub use agent::{Agent, Crawler, ListUrl, Proofs};
pub use catalogue::{Catalogue, CatalogueError};
pub use client::{Client, Doubt, is_trusted_peer};
pub use domain::Domain;
pub use entry::CrawlerEntry;
pub use kinds::{Category, Class, Trust};
pub use range_list::RangeList;
pub use ranges::{AddressRange, RangeSet};
pub use trust::{DnsAnswer, Evidence, Finding, Listing, offline_trust};
