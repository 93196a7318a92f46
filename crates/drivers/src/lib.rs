//! Agent CLI protocols in, one event type out.
