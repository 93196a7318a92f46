//! Parsers for the values of flags.

use std::error::Error;
use std::ffi::OsStr;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use muster_api::{Patch, Timestamp};

/// One of the API's keywords in any case, listed in the help and in completions.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Error + Send + Sync + 'static> + Clone + Send + Sync + 'static,
{
    AnyCase(PossibleValuesParser::new(names)).try_map(|name| name.parse::<T>())
}

/// Spares each flag from having to remember `ignore_case`.
#[derive(Clone)]
struct AnyCase(PossibleValuesParser);

impl TypedValueParser for AnyCase {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        self.0.parse_ref(command, arg.map(|arg| arg.clone().ignore_case(true)).as_ref(), value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}

/// Works out `today`, `today+7` and `today-7` in UTC, as filters do. The server checks any other text.
pub fn day(text: &str) -> Result<String> {
    day_in(text, &jiff::tz::TimeZone::UTC)
}

pub fn day_in(text: &str, zone: &jiff::tz::TimeZone) -> Result<String> {
    let compact = text.to_lowercase().replace(' ', "");
    let Some(shift) = compact.strip_prefix("today") else { return Ok(text.to_owned()) };
    let days = if shift.is_empty() { Ok(0) } else { shift.parse::<i16>() };
    let days = days.ok().context("expected a day like today, today+7 or today-7")?;
    let today = zone.to_datetime(jiff::Timestamp::now()).date();
    Ok(today.checked_add(jiff::Span::new().days(days))?.to_string())
}

/// `None` is no end.
#[derive(Clone, Copy)]
pub struct Days(pub Option<u16>);

pub fn days_or_never(text: &str) -> Result<Days> {
    if ["never", "none", ""].contains(&text.to_lowercase().as_str()) {
        return Ok(Days(None));
    }
    Ok(Days(Some(text.parse().ok().context("expected a number of days, or never")?)))
}

/// With its units, such as `1h30m` or `2 days`. A day has 24 hours.
pub fn length_of_time(text: &str) -> Option<Duration> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok()?;
    span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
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

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_day_from_today_becomes_a_date_and_other_text_is_left_to_the_server(
            text in mutated(&["today", "Today + 7", "today-32767", "2030-01-31"]),
        ) {
            match (day(&text), text.to_lowercase().replace(' ', "").starts_with("today")) {
                (Ok(day), true) => prop_assert!(day.parse::<jiff::civil::Date>().is_ok()),
                (Err(error), true) => prop_assert!(error.to_string().contains("like today")),
                (read, false) => prop_assert_eq!(read.unwrap(), text),
            }
        }
    }
}
