//! What travels between Muster's parts: the HTTP API's types and the daemon protocol.
//!
//! Code says "run"; the wire says `task` wherever Multica's API does.

#[macro_use]
mod macros;

mod account;
mod agent;
mod comment;
pub mod daemon;
mod error;
mod event;
mod id;
mod issue;
mod machine;
mod project;
mod run;
mod secret;
mod time;
mod transcript;
mod usage;
mod workspace;

pub use account::*;
pub use agent::*;
pub use comment::*;
pub use error::*;
pub use event::*;
pub use id::*;
pub use issue::*;
pub use machine::*;
pub use project::*;
pub use run::*;
pub use secret::*;
pub use time::*;
pub use transcript::*;
pub use usage::*;
pub use workspace::*;

/// A field of a partial update: absent leaves it, `null` clears it, a value sets it.
pub type Patch<T> = Option<Option<T>>;

/// A JSON object whose keys are the caller's.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;
