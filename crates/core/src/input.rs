//! Checks on what people type, and the limits that they enforce.

use std::ops::RangeInclusive;
use std::str::FromStr;

use muster_api::{JsonObject, MAX_NESTING, Patch, nesting};

use crate::{Error, Result};

pub const NAME_CHARS: usize = 100;
pub const TITLE_CHARS: usize = 500;
pub const URL_CHARS: usize = 2_000;
pub const BODY_CHARS: usize = muster_api::MAX_TEXT_CHARS;

/// For what is given no colour.
pub const GREY: &str = "#6b7280";

/// Text of any shape, stored as it came.
pub fn text(field: &str, value: String, max_chars: usize) -> Result<String> {
    if value.contains('\0') {
        return Err(Error::invalid(format_args!("{field} must not contain a NUL character")));
    }
    if value.len() > max_chars && value.chars().count() > max_chars {
        return Err(Error::invalid(format_args!(
            "{field} is longer than the limit of {max_chars} characters"
        )));
    }
    Ok(value)
}

/// Text that says something.
pub fn filled(field: &str, value: String, max_chars: usize) -> Result<String> {
    if value.trim().is_empty() {
        return Err(Error::invalid(format_args!("{field} must not be blank")));
    }
    text(field, value, max_chars)
}

/// One line that says something, without the space around it.
pub fn line(field: &str, value: &str, max_chars: usize) -> Result<String> {
    let value = value.trim_start_matches('\u{feff}').trim();
    if value.contains(['\n', '\r']) {
        return Err(Error::invalid(format_args!("{field} must be a single line")));
    }
    filled(field, value.to_owned(), max_chars)
}

/// The few words that describe a label, a property or a status.
pub fn summary(value: String) -> Result<String> {
    text("description", value, 1_000)
}

/// Absent and empty both mean none.
pub fn optional_text(field: &str, value: Option<String>, max_chars: usize) -> Result<Option<String>> {
    value.filter(|value| !value.is_empty()).map(|value| text(field, value, max_chars)).transpose()
}

pub fn optional_line(field: &str, value: Option<String>, max_chars: usize) -> Result<Option<String>> {
    value.filter(|value| !value.trim().is_empty()).map(|value| line(field, &value, max_chars)).transpose()
}

pub fn date(field: &str, value: Option<String>) -> Result<Option<String>> {
    let Some(value) = value.filter(|value| !value.is_empty()) else { return Ok(None) };
    match jiff::civil::Date::strptime("%Y-%m-%d", value.trim()) {
        Ok(date) if date.year() >= 1000 => Ok(Some(date.to_string())),
        _ => Err(Error::invalid(format_args!(
            "{field} must be a date as YYYY-MM-DD, not {:?}",
            clip(&value, 40)
        ))),
    }
}

pub fn time(field: &str, value: &str) -> Result<muster_api::Timestamp> {
    value.trim().parse::<jiff::Timestamp>().map(Into::into).map_err(|_| {
        Error::invalid(format_args!(
            "{field} must be a time such as 2030-01-31T09:00:00Z, not {:?}",
            clip(value, 40)
        ))
    })
}

pub fn within<T: PartialOrd + std::fmt::Display>(
    field: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::invalid(format_args!(
        "{field} must be from {} to {}, not {value}",
        range.start(),
        range.end()
    )))
}

pub fn keyword<T: FromStr>(field: &str, value: &str, names: &[&str]) -> Result<T> {
    value.trim().parse().map_err(|_| {
        Error::invalid(format_args!("{field} must be one of {}, not {:?}", names.join(", "), clip(value, 40)))
    })
}

/// Keywords separated by commas. Absent and empty both give none.
pub fn keywords<T: FromStr>(field: &str, value: Option<&str>, names: &[&str]) -> Result<Vec<T>> {
    let values = value.unwrap_or_default().split(',').filter(|value| !value.trim().is_empty());
    values.map(|value| keyword(field, value, names)).collect()
}

/// Six hex digits, with or without their `#`.
pub fn color(value: &str) -> Result<String> {
    let digits = value.trim().strip_prefix('#').unwrap_or(value.trim());
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err(Error::invalid(format_args!("color must be like #3b82f6, not {:?}", clip(value, 40))));
    }
    Ok(format!("#{}", digits.to_ascii_lowercase()))
}

/// A name that none of the `others` of its `kind` has, in any case.
pub fn unused_name<'a>(kind: &str, name: &str, others: impl IntoIterator<Item = &'a str>) -> Result<String> {
    unused(kind, line("name", name, NAME_CHARS)?, others)
}

pub fn unused<'a>(kind: &str, name: String, others: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let key = name.to_lowercase();
    match others.into_iter().find(|other| other.to_lowercase() == key) {
        Some(other) => {
            Err(Error::conflict("name_in_use", format_args!("the {kind} {other:?} already exists")))
        }
        None => Ok(name),
    }
}

pub fn at_most(what: &str, count: usize, limit: usize) -> Result<()> {
    if count > limit {
        return Err(Error::invalid(format_args!("there can be at most {limit} {what}")));
    }
    Ok(())
}

/// JSON of any shape. One that is too deep would make every list that holds it unreadable.
pub fn shallow(field: &str, object: &JsonObject) -> Result<()> {
    at_most(&format!("levels of nesting in {field}"), nesting(object), MAX_NESTING)
}

/// Applies one field of a partial update.
pub fn set<I, T>(field: &mut T, value: Option<I>, check: impl FnOnce(I) -> Result<T>) -> Result<()> {
    if let Some(value) = value {
        *field = check(value)?;
    }
    Ok(())
}

/// The pair of fields that names an assignee or a lead, which change together.
pub fn pair<K, I>(field: &str, kind: Patch<K>, id: Patch<I>) -> Result<Patch<(K, I)>> {
    match (kind, id) {
        (None, None) => Ok(None),
        (Some(Some(kind)), Some(Some(id))) => Ok(Some(Some((kind, id)))),
        (None | Some(None), None | Some(None)) => Ok(Some(None)),
        _ => Err(Error::invalid(format_args!("{field}_type and {field}_id must be given together"))),
    }
}

/// Text from a daemon cannot be sent back for correction, so it is made to fit, visibly.
pub fn clip(value: &str, max_chars: usize) -> String {
    let mut chars = value.chars().map(|c| if c == '\0' { char::REPLACEMENT_CHARACTER } else { c });
    let mut clipped: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        clipped.pop();
        clipped.push('…');
    }
    clipped
}

/// The words of `name` that `keep` accepts, in lower case, joined by hyphens.
pub fn slug(name: &str, keep: fn(&char) -> bool) -> String {
    let lower: String = name.to_lowercase().chars().take(40).collect();
    lower.split(|c| !keep(&c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
