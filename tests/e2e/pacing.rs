//! Crawlers' turns and pauses.
