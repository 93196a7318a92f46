//! Claiming, checkouts, supervising and the outbox.
