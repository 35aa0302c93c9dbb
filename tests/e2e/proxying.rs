//! What passes between client and origin.
