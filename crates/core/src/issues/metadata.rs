//! Keys and values that programs keep on an issue.

use muster_api::JsonObject;
use serde_json::Value;

use crate::{Error, Result, input};

const KEYS: usize = 50;
const KEY_CHARS: usize = 64;
const VALUE_CHARS: usize = 8_000;

/// A `null` among the changes removes its key.
pub(super) fn merged(held: &JsonObject, changes: JsonObject) -> Result<JsonObject> {
    // Enough to remove every key and set as many others.
    input::at_most("metadata keys in one change", changes.len(), 2 * KEYS)?;
    let mut metadata = held.clone();
    for (name, value) in changes {
        key(&name)?;
        match value {
            Value::Null => metadata.shift_remove(&name),
            value => metadata.insert(name.clone(), scalar(&name, value)?),
        };
    }
    input::at_most("metadata keys on one issue", metadata.len(), KEYS)?;
    Ok(metadata)
}

pub(super) fn key(key: &str) -> Result<&str> {
    let starts_well = key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let goes_on_well = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if starts_well && goes_on_well && key.len() <= KEY_CHARS {
        return Ok(key);
    }
    Err(Error::invalid(format_args!(
        "a metadata key is a letter or _, then letters, digits, _, . or -, up to {KEY_CHARS} in all, not {:?}",
        input::clip(key, 80)
    )))
}

pub(super) fn scalar(key: &str, value: Value) -> Result<Value> {
    match value {
        Value::String(text) => input::text(&format!("metadata {key}"), text, VALUE_CHARS).map(Value::String),
        Value::Number(_) | Value::Bool(_) => Ok(value),
        _ => Err(Error::invalid(format_args!("metadata {key} must be a string, a number or a boolean"))),
    }
}
