use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const TICKS_PER_DOLLAR: i64 = 10_000_000_000;

/// Token counts in four classes that do not overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Tokens {
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
}

impl Tokens {
    pub fn total(self) -> i64 {
        [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens]
            .into_iter()
            .fold(0, i64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
    }
}

keyword! {
    /// A cost is `reported` by the CLI, or `estimated` from the workspace's prices.
    #[derive(Default)]
    pub enum CostSource { Reported, Estimated, #[default] Unknown }
}

/// What one run spent on one model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ModelUsage {
    pub provider: String,
    pub model: String,
    #[serde(flatten)]
    pub tokens: Tokens,
    /// 10^10 to the dollar. Absent if it is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd_ticks: Option<i64>,
    /// The server decides it; a daemon's is ignored.
    #[serde(default)]
    #[schema(required)]
    pub cost_source: CostSource,
}

/// The sum of an issue's runs. `uncosted_*` is the part of `total_*` whose cost is unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct IssueUsage {
    pub total_input_tokens: i64,
    pub total_output_tokens: i64,
    pub total_cache_read_tokens: i64,
    pub total_cache_write_tokens: i64,
    pub uncosted_input_tokens: i64,
    pub uncosted_output_tokens: i64,
    pub uncosted_cache_read_tokens: i64,
    pub uncosted_cache_write_tokens: i64,
    pub cost_usd_ticks: i64,
    /// The part of the cost that is estimated.
    pub estimated_usd_ticks: i64,
    /// The runs that reported usage.
    pub task_count: i64,
    /// The runs that started and reported none. What they spent is unknown, and in no total.
    pub unreported_task_count: i64,
}
