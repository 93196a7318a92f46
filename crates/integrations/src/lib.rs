//! Stateless transport to outside services. It knows neither core nor the database.

pub mod mail;
pub mod oidc;
pub mod skills;
