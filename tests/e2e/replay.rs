//! Running access logs through the decisions.
