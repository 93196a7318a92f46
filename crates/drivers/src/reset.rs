//! When an account that has reached its limit may be used again, as its provider states it.

use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::civil::{DateTime, Time};
use muster_api::Timestamp;
use serde_json::Value;

const MINUTE: Duration = Duration::from_secs(60);

/// From seconds since 1970.
pub fn at(seconds: &Value) -> Option<Timestamp> {
    Some(jiff::Timestamp::from_second(seconds.as_i64()?).ok()?.into())
}

/// For a CLI that says it only in the words of its error. `now` is in that CLI's time zone.
pub fn in_error(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let message = message.to_lowercase();
    let after = |openings: &[&str]| openings.iter().find_map(|opening| Some(message.split_once(opening)?.1));
    let instant = || {
        let digits = after(&["resets_at\":"])?.trim_start().split(|c: char| !c.is_ascii_digit()).next()?;
        at(&digits.parse::<i64>().ok()?.into())
    };
    let span = || {
        let words = after(&["again in ", "retry in ", "retry after ", "reset after ", "resets in "])?;
        Some(Timestamp::from(now.timestamp()) + leading_span(words)?)
    };
    instant().or_else(span).or_else(|| leading_clock_time(after(&["again at "])?, now))
}

/// Such as `2 days 17 hours`, `1h2m3s` or `34.5s`.
fn leading_span(mut words: &str) -> Option<Duration> {
    let mut seconds = None;
    while let Some((more, rest)) = leading_amount(words) {
        *seconds.get_or_insert(0.0) += more;
        words = rest;
    }
    Duration::try_from_secs_f64(seconds?).ok()
}

fn leading_amount(words: &str) -> Option<(f64, &str)> {
    let (number, rest) =
        split_while(words.trim_start_matches([' ', ',']), |c| c.is_ascii_digit() || c == '.');
    let (unit, rest) = split_while(rest.trim_start(), char::is_alphabetic);
    let seconds = match unit {
        "ms" => 0.001,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3_600.0,
        "d" | "day" | "days" => 86_400.0,
        _ => return None,
    };
    Some((number.parse::<f64>().ok()? * seconds, rest))
}

fn split_while(text: &str, belongs: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

/// Such as `5:20 am` or `jan 4th, 2027 5:20 am`. The seconds are cut off, so it gives the minute's end.
fn leading_clock_time(words: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let words = words.split('.').next()?;
    let stated = match words.split_once(',') {
        Some((day, rest)) => {
            let day = day.trim_end_matches(char::is_alphabetic);
            DateTime::strptime("%b %d %Y %I:%M %p", format!("{day}{rest}")).ok()?
        }
        None => now.date().to_datetime(Time::strptime("%I:%M %p", words).ok()?),
    };
    Some(Timestamp::from(now.time_zone().to_timestamp(stated).ok()?) + MINUTE)
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated, seeded};
    use proptest::prelude::*;

    use super::*;

    fn seconds_to_reset(message: &str) -> Option<u64> {
        let now: ZonedDateTime = "2027-01-02T12:00:00+02:00[+02:00]".parse().unwrap();
        Some(in_error(message, &now)?.since(now.timestamp().into()).as_secs())
    }

    #[test]
    fn a_reset_is_read_in_the_ways_that_providers_word_it() {
        for (message, seconds) in [
            ("Upgrade or try again in 2 days 17 hours 14 minutes.", Some(234_840)),
            ("Your quota will reset after 1h2m3s.", Some(3_723)),
            ("Please retry in 34.5s. 3 more details", Some(34)),
            (r#"{"type":"usage_limit_reached","resets_at":1798884600}"#, Some(600)),
            ("Try again at 1:30 PM.", Some(5_460)),
            ("Try again at Jan 4th, 2027 5:20 AM.", Some(148_860)),
            ("Try again in a while.", None),
            ("Rejected (429) after 3 s", None),
        ] {
            assert_eq!(seconds_to_reset(message), seconds, "{message}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_span_adds_up_whatever_follows_it(hours in 0..999_u64, minutes in 0..60_u64, rest in ".{0,20}") {
            let message = format!("Try again in {hours} hours, {minutes}m; {rest}");
            prop_assert_eq!(seconds_to_reset(&message), Some(hours * 3_600 + minutes * 60));
        }

        #[test]
        fn a_damaged_error_reads_the_same_in_any_case(message in mutated(SAMPLES)) {
            prop_assert_eq!(seconds_to_reset(&message.to_ascii_uppercase()), seconds_to_reset(&message));
        }
    }

    const SAMPLES: &[&str] = &[
        "Try again in 2 days, 1h2m3.5s.",
        "Try again at Jan 4th, 2027 5:20 AM.",
        r#"{"resets_at": 1798884600}"#,
    ];

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        SAMPLES.iter().for_each(|sample| assert_linear(sample, seconds_to_reset));
    }
}
