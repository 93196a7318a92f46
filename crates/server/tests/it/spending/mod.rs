//! What runs spend: its price, its reports, and the budgets that limit it.

mod budgets;
mod costs;
mod reports;

use muster_api::daemon::Progress;
use muster_api::*;

const DOLLAR: i64 = TICKS_PER_DOLLAR;

fn spent(model: &str, input_tokens: i64, cost_usd_ticks: Option<i64>) -> ModelUsage {
    let tokens = Tokens { input_tokens, ..Default::default() };
    ModelUsage {
        provider: "cli".into(),
        model: model.into(),
        tokens,
        cost_usd_ticks,
        cost_source: CostSource::Unknown,
    }
}

fn spending(model: &str, input_tokens: i64, cost_usd_ticks: Option<i64>) -> Progress {
    Progress::Usage(vec![spent(model, input_tokens, cost_usd_ticks)])
}

/// Dollars for a million input tokens.
fn price(model: &str, input: f64) -> SetPrice {
    SetPrice { model: model.into(), input, output: 0.0, cache_read: None, cache_write: None, reprice: false }
}

fn agent_error() -> daemon::Outcome {
    let (message, next_step) = ("It broke.".into(), "Retry.".into());
    daemon::Outcome::Failed(Failure { reason: FailureReason::AgentError, message, next_step })
}
