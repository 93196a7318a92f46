//! Flags whose value is JSON, and may hold secrets.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::Problem;

pub fn parse<T: DeserializeOwned>(flag: &str, json: Option<String>, example: &str) -> Result<Option<T>> {
    let Some(json) = json else { return Ok(None) };
    let invalid = |why: &str| {
        Problem::new(format!("--{flag} {why}")).hint(format!("It looks like --{flag} '{example}'."))
    };
    // A syntax error gives only a position, while a type error would quote the secret.
    let value: Value = serde_json::from_str(&json).with_context(|| invalid("is not JSON"))?;
    serde_json::from_value(value).map(Some).map_err(|error| {
        let error = error.to_string();
        let names_only_a_field = error.starts_with("unknown field");
        invalid(&if names_only_a_field {
            format!("has an {error}")
        } else {
            let expected = error.rsplit_once(", expected ").map(|(_, what)| format!(": expected {what}"));
            format!("has the wrong shape{}", expected.unwrap_or_default())
        })
        .into()
    })
}
