//! Rules and observe mode.
