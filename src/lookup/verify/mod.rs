//! Checks of claimed names.
