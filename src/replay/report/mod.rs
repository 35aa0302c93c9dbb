//! A [`Summary`](super::Summary) for people: the same tables and notes, as text or as a page.

mod chart;
mod figures;
mod html;
mod notes;
mod tables;
mod text;

pub use figures::printable;
pub use html::html;
pub use text::text;
