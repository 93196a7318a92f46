//! Reads skills from archives and from where they are published.
