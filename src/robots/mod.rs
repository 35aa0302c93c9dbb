//! robots.txt: reading, matching and freshness.
