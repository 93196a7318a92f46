//! Real outside services, on loopback.
