//! Who is asking: the client's address, what its User-Agent claims, and how far that is trusted.

mod agent;
mod kinds;

pub use agent::{Agent, Client, Crawler, Doubt};
pub use kinds::{Category, Class, Trust};
