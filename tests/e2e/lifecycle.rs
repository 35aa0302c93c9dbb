//! Starting, reloading and stopping.
