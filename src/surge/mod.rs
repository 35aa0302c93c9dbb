//! What the origin can take, and who goes next when it is full.
