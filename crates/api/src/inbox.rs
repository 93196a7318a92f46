//! Subscribers and the inbox.
