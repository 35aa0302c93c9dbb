//! Counting. Nothing here reads a clock.

mod batch;
mod crawlers;
mod histogram;
mod history;
mod origins;
mod refusals;
mod series;
#[cfg(test)]
mod tests;
mod totals;

pub use batch::{Batch, Incident, STATUS_CLASSES};
pub use crawlers::CrawlerRow;
pub use histogram::Histogram;
pub use history::Point;
pub use origins::{Health, OriginTotals};
pub use refusals::Refusal;
pub use totals::Totals;

/// Adds each count to its fellow.
fn add_each<T: std::ops::AddAssign + Copy, const N: usize>(sums: &mut [T; N], more: &[T; N]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += *more);
}
