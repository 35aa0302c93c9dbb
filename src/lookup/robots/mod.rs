//! The store of robots.txt copies.
