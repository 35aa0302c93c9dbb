//! robots.txt: reading it, matching it, adding to it, and deciding which copy holds.

mod additions;
mod answer;
mod edition;
mod index;
mod path;
mod pattern;
mod record;
mod rules;
mod site;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;
mod text;

pub use additions::Settings;
pub use answer::{Answer, Content, FETCH_LIMIT, Fetched, Hop, MAX_HOPS, Redirect, is_html};
pub use edition::{Edition, Reply};
pub use path::{RequestPath, is_robots_txt};
pub use pattern::Pattern;
pub use record::Record;
pub use rules::{CrawlDelay, Reader, Robots, Ruling};
pub use site::{Scheme, Site};
pub use survey::SURVEY_BOT;
