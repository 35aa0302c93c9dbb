//! Serving people when the origin is full.
