//! Keeping a run within its budgets while the server, which otherwise does, cannot be reached.

use std::time::Duration;

use muster_api::{FailureReason, Limits, ModelUsage};
use muster_drivers::Fault;
use tokio::time::{Instant, sleep};

use super::Run;

const POLL: Duration = Duration::from_secs(1);
/// Only the server has the prices, for a CLI that reports no cost.
const UNPRICED_PATIENCE: Duration = Duration::from_mins(5);

impl Run<'_> {
    /// Returns once the run must stop. `spent` gives the attempt's usage so far.
    pub(super) async fn overspent(&self, spent: impl Fn() -> Vec<ModelUsage>) -> Fault {
        let allowance = self.order.allowance;
        if allowance == Limits::default() {
            return std::future::pending().await;
        }
        let mut last_linked = Instant::now();
        loop {
            sleep(POLL).await;
            if self.is_linked() {
                last_linked = Instant::now();
            } else if let Some(why) = excess(allowance, &spent(), self.began.elapsed(), last_linked.elapsed())
            {
                return Fault::new(
                    FailureReason::BudgetExceeded,
                    format!("the server was out of reach, and {why}."),
                );
            }
        }
    }

    fn is_linked(&self) -> bool {
        let status = self.workspace.machine.status.borrow();
        status.workspaces.iter().any(|link| link.id == self.workspace.id && link.runtimes.is_some())
    }
}

fn excess(
    allowance: Limits,
    spent: &[ModelUsage],
    took: Duration,
    cut_off: Duration,
) -> Option<&'static str> {
    let tokens = spent.iter().map(|usage| usage.tokens.total()).fold(0, i64::saturating_add);
    let cost = spent.iter().filter_map(|usage| usage.cost_usd_ticks).fold(0, i64::saturating_add);
    let seconds = took.as_secs().try_into().unwrap_or(i64::MAX);
    let gauges = [(tokens, allowance.tokens), (cost, allowance.cost_usd_ticks), (seconds, allowance.seconds)];
    if gauges.iter().any(|(used, limit)| limit.is_some_and(|limit| *used >= limit)) {
        return Some("the run used up what its budget had left");
    }
    let is_unpriced =
        allowance.cost_usd_ticks.is_some() && spent.iter().any(|it| it.cost_usd_ticks.is_none());
    (is_unpriced && cut_off >= UNPRICED_PATIENCE).then_some("only it can price the run for its budget")
}

#[cfg(test)]
mod tests {
    use muster_api::{CostSource, Tokens};

    use super::*;

    #[test]
    fn each_limit_binds_and_one_in_money_binds_unpriced_usage_by_time() {
        let stops = |allowance, cost_usd_ticks, cut_off| {
            let (provider, model) = (String::new(), String::new());
            let tokens = Tokens { input_tokens: 10, ..Tokens::default() };
            let usage =
                ModelUsage { provider, model, tokens, cost_usd_ticks, cost_source: CostSource::Unknown };
            excess(allowance, &[usage], Duration::from_secs(10), cut_off).is_some()
        };
        let none = Limits::default();
        for (left, is_used_up) in [(Some(11), false), (Some(10), true), (None, false)] {
            for allowance in [
                Limits { tokens: left, ..none },
                Limits { cost_usd_ticks: left, ..none },
                Limits { seconds: left, ..none },
            ] {
                assert_eq!(stops(allowance, Some(10), UNPRICED_PATIENCE), is_used_up, "{allowance:?}");
            }
        }
        let in_money = Limits { cost_usd_ticks: Some(11), ..none };
        assert!(!stops(in_money, None, POLL) && stops(in_money, None, UNPRICED_PATIENCE));
    }
}
