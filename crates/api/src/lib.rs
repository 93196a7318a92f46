//! What travels between Muster's parts: the HTTP API's types and the daemon protocol.
//!
//! Code says "run"; the wire says `task` wherever Multica's API does.

#[macro_use]
mod macros;

mod account;
mod action;
mod agent;
mod attachment;
mod audit;
mod autopilot;
mod budget;
mod channel;
mod chat;
mod comment;
mod config;
pub mod daemon;
mod error;
mod event;
mod git_host;
pub mod hosting;
mod id;
mod import;
mod inbox;
mod issue;
mod label;
mod machine;
mod mcp;
mod member;
mod profile;
mod project;
mod proof;
mod property;
mod recovery;
mod run;
mod saved_action;
mod search;
mod secret;
mod sign_in;
mod skill;
mod squad;
mod status;
mod time;
mod transcript;
mod usage;
mod usage_report;
mod view;
mod wake;
mod webhook;
mod workspace;

pub use account::*;
pub use action::*;
pub use agent::*;
pub use attachment::*;
pub use audit::*;
pub use autopilot::*;
pub use budget::*;
pub use channel::*;
pub use chat::*;
pub use comment::*;
pub use config::*;
pub use error::*;
pub use event::*;
pub use git_host::*;
pub use id::*;
pub use import::*;
pub use inbox::*;
pub use issue::*;
pub use label::*;
pub use machine::*;
pub use mcp::*;
pub use member::*;
pub use profile::*;
pub use project::*;
pub use proof::*;
pub use property::*;
pub use recovery::*;
pub use run::*;
pub use saved_action::*;
pub use search::*;
pub use secret::*;
pub use sign_in::*;
pub use skill::*;
pub use squad::*;
pub use status::*;
pub use time::*;
pub use transcript::*;
pub use usage::*;
pub use usage_report::*;
pub use view::*;
pub use wake::*;
pub use webhook::*;
pub use workspace::*;

/// A field of a partial update: absent leaves it, `null` clears it, a value sets it.
pub type Patch<T> = Option<Option<T>>;

/// A JSON object whose keys are the caller's.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;

/// For a [`JsonObject`]. Readers give up at 128 levels, which include those of the message around it.
pub const MAX_NESTING: usize = 32;

/// How many levels of objects and lists it has.
pub fn nesting(object: &JsonObject) -> usize {
    fn levels(value: &serde_json::Value) -> usize {
        match value {
            serde_json::Value::Object(object) => nesting(object),
            serde_json::Value::Array(items) => 1 + items.iter().map(levels).max().unwrap_or(0),
            _ => 0,
        }
    }
    1 + object.values().map(levels).max().unwrap_or(0)
}
