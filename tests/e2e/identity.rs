//! Who a request is taken for.
