//! Runtime profiles.
