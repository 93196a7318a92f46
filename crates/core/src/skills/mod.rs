//! A SKILL.md with supporting files, attached to any number of agents.

pub mod bindings;

pub(crate) use self::bindings::{attach, for_order, of_agents};
use crate::input;

/// A skill's name in the form that agent CLIs accept.
fn slug(name: &str) -> String {
    let slug = input::slug(name, char::is_ascii_alphanumeric);
    if slug.is_empty() { "skill".to_owned() } else { slug }
}
