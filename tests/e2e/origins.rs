//! Reaching origins, and their faults.
