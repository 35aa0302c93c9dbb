//! What operators see: metrics, the access log, warnings and the status page.
//!
//! Each worker adds its requests to a batch of its own, through a [`Recorder`]. [`watch`] folds the batches into the
//! totals, which [`serve`] shows on the admin listener.

mod access_log;
mod exposition;
mod guard;
mod metrics;
mod monitor;
mod robots;
mod routes;
mod status;
mod tally;
mod warnings;

pub use monitor::{Monitor, Recorder, watch};
pub use routes::serve;
pub use tally::Incident;

/// At most `limit` bytes of a client's text.
fn excerpt(text: &[u8], limit: usize) -> std::borrow::Cow<'_, str> {
    let text = text.get(..limit).unwrap_or(text);
    // The strict check is several times faster, and nearly always enough.
    str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Into::into)
}
