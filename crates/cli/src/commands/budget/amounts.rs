//! Limits as people type them.

use anyhow::{Context, Result};
use muster_api::TICKS_PER_DOLLAR;

/// `None` lifts the limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit(pub Option<i64>);

pub fn dollars(text: &str) -> Result<Limit> {
    limit(text, "an amount such as 25 or 0.50", |text| scaled(text.trim_start_matches('$'), TICKS_PER_DOLLAR))
}

pub fn tokens(text: &str) -> Result<Limit> {
    limit(text, "a count such as 500000, 500k or 2.5m", |text| {
        let units = [("k", 1_000), ("m", 1_000_000), ("b", 1_000_000_000), ("", 1)];
        units.into_iter().find_map(|(suffix, unit)| scaled(text.strip_suffix(suffix)?, unit))
    })
}

pub fn seconds(text: &str) -> Result<Limit> {
    limit(text, "a length of time such as 90s, 45m or 2h30m", |text| {
        crate::flags::length_of_time(text)?.as_secs().try_into().ok()
    })
}

fn limit(text: &str, expected: &str, parse: impl FnOnce(&str) -> Option<i64>) -> Result<Limit> {
    let text = text.trim().to_lowercase();
    if matches!(text.as_str(), "none" | "") {
        return Ok(Limit(None));
    }
    let amount = parse(&text).filter(|amount| *amount > 0);
    Ok(Limit(Some(amount.with_context(|| format!("expected {expected}, above zero, or none"))?)))
}

/// A comma must group thousands: in `2,50`, `0,500` and `1.000,50` it could mark the fraction.
fn scaled(number: &str, unit: i64) -> Option<i64> {
    let (whole, fraction) = number.trim().split_once('.').unwrap_or((number.trim(), ""));
    let is_grouped = !fraction.contains(',')
        && whole.split_once(',').is_none_or(|(first, rest)| {
            first.len() <= 3
                && first.parse::<u16>().is_ok_and(|it| it > 0)
                && rest.split(',').all(|it| it.len() == 3)
        });
    let amount = number.replace([',', '_'], "").trim().parse::<f64>().ok()? * unit as f64;
    (is_grouped && amount.is_finite()).then(|| amount.round() as i64)
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated;
    use proptest::prelude::*;

    use super::*;
    use crate::output::human;

    #[test]
    fn amounts_are_read_as_people_write_them() {
        let read = |parse: fn(&str) -> Result<Limit>, text| parse(text).ok().map(|limit| limit.0);
        assert_eq!(
            ["2.5M", "500k", "1_000", "None"].map(|it| read(tokens, it)),
            [Some(Some(2_500_000)), Some(Some(500_000)), Some(Some(1_000)), Some(None)]
        );
        assert_eq!(["2h30m", "1 day"].map(|it| read(seconds, it)), [Some(Some(9_000)), Some(Some(86_400))]);
        assert_eq!(
            ["2,50", "0,500", "1.000,50", "0", "-1", "inf", "ten"].map(|it| read(dollars, it)),
            [None; 7]
        );
        assert_eq!(read(seconds, "30"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_printed_can_be_typed(cents in 10..10_000_000_i64) {
            let ticks = cents * (TICKS_PER_DOLLAR / 100);
            prop_assert_eq!(dollars(&human::dollars(ticks)).unwrap(), Limit(Some(ticks)));
            prop_assert_eq!(tokens(&human::number(cents)).unwrap(), Limit(Some(cents)));
        }

        #[test]
        fn an_amount_with_a_comma_is_in_the_thousands(text in mutated(&["$1,250.50", "12,000", "0.50"])) {
            if let Ok(Limit(Some(ticks))) = dollars(&text) {
                let is_plain = text.chars().all(|c| "$,.0123456789".contains(c));
                let least = if is_plain && text.contains(',') { 1_000 * TICKS_PER_DOLLAR } else { 1 };
                prop_assert!(ticks >= least);
            }
        }
    }
}
