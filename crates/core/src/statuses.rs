//! Custom statuses.
