//! Parsers for the values of flags.

use std::error::Error;
use std::str::FromStr;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use muster_api::{Patch, Timestamp};

/// One of the API's keywords, listed in the help and in completions.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Error + Send + Sync + 'static> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

pub fn timestamp(text: &str) -> Result<Timestamp> {
    Ok(text.parse::<jiff::Timestamp>()?.into())
}

/// An absent flag leaves its field alone, and an empty one clears it.
pub fn clearable(value: Option<String>) -> Patch<String> {
    value.map(|value| Some(value).filter(|value| !value.is_empty()))
}

/// Looks up what a clearable flag names.
pub async fn look_up<T>(
    value: Option<String>,
    find: impl AsyncFnOnce(&str) -> Result<T>,
) -> Result<Patch<T>> {
    Ok(match clearable(value) {
        Some(Some(reference)) => Some(Some(find(&reference).await?)),
        Some(None) => Some(None),
        None => None,
    })
}
