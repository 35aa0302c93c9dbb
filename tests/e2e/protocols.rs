//! TLS, HTTP versions, tunnels and listeners.
