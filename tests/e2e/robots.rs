//! Serving and enforcing robots.txt.
