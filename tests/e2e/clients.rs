//! Real clients and front proxies.
