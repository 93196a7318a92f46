//! How far an amount has got towards a budget's limits. Pure.

use muster_api::{BudgetState, Limits, TICKS_PER_DOLLAR};

use crate::ledger::Amount;

const WARNING_PERCENT: i128 = 80;

/// One limit, and how much of it is used.
struct Gauge {
    used: i64,
    limit: i64,
    show: fn(i64) -> String,
}

impl Gauge {
    fn percent(&self) -> i128 {
        (i128::from(self.used) * 100).checked_div(self.limit.into()).unwrap_or(100)
    }
}

pub(super) fn state(limits: Limits, spent: Amount) -> BudgetState {
    match fullest(limits, spent).map_or(0, |gauge| gauge.percent()) {
        100.. => BudgetState::Exhausted,
        WARNING_PERCENT.. => BudgetState::Warning,
        _ => BudgetState::Ok,
    }
}

/// Such as `$8.20 of $10.00`, for the limit that is nearest.
pub(super) fn describe(limits: Limits, spent: Amount) -> String {
    let describe = |Gauge { used, limit, show }| format!("{} of {}", show(used), show(limit));
    fullest(limits, spent).map(describe).unwrap_or_default()
}

fn fullest(limits: Limits, spent: Amount) -> Option<Gauge> {
    let gauge = |used, limit: Option<i64>, show| limit.map(|limit| Gauge { used, limit, show });
    let gauges = [
        gauge(spent.cost_ticks, limits.cost_usd_ticks, dollars as fn(i64) -> String),
        gauge(spent.tokens, limits.tokens, |count| format!("{count} tokens")),
        gauge(spent.millis / 1_000, limits.seconds, time),
    ];
    gauges.into_iter().flatten().max_by_key(Gauge::percent)
}

fn dollars(ticks: i64) -> String {
    format!("${:.2}", ticks as f64 / TICKS_PER_DOLLAR as f64)
}

fn time(seconds: i64) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(seconds))
}

#[cfg(test)]
mod tests {
    use proptest::option;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_nearest_limit_decides(gauges in prop::array::uniform3((0..60_i64, option::of(0..50_i64)))) {
            let [(cost_ticks, cost_usd_ticks), (tokens, token_limit), (seconds, time_limit)] = gauges;
            let limits = Limits { cost_usd_ticks, tokens: token_limit, seconds: time_limit };
            let spent = Amount { cost_ticks, tokens, millis: seconds * 1_000, unpriced_tokens: 0 };
            let reaches = |fifths| gauges.iter().any(|(used, limit)| limit.is_some_and(|limit| used * 5 >= limit * fifths));
            prop_assert_eq!(state(limits, spent) == BudgetState::Exhausted, reaches(5));
            prop_assert_eq!(state(limits, spent) >= BudgetState::Warning, reaches(4));
        }
    }
}
