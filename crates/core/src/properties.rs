//! Custom properties.
