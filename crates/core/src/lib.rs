//! Muster's rules, commands and queries.
