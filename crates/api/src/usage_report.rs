//! What runs have spent, added up.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    AgentId, AnyId, FailureReason, IssueId, ModelUsage, ProjectId, RunId, RunStatus, StatusCategory,
    Timestamp, Tokens, UserId,
};

/// Which runs count: those that started, or failed to, on these days.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// The first day, as `YYYY-MM-DD`; 29 days before `to` if absent. At most 366 days are covered.
    pub from: Option<String>,
    /// The last day; today if absent.
    pub to: Option<String>,
    /// Where days begin, such as `Europe/Paris`; UTC if absent.
    pub timezone: Option<String>,
    pub agent_id: Option<AgentId>,
    pub project_id: Option<ProjectId>,
    /// The person on whose behalf they acted.
    pub user_id: Option<UserId>,
    /// For the list of runs: 100 if absent, 1,000 at most.
    pub limit: Option<u32>,
    /// For the list of runs.
    pub offset: Option<u32>,
    /// For the CSV: what a row stands for; `run` if absent.
    #[param(inline)]
    pub by: Option<UsageDimension>,
}

keyword! {
    #[derive(Default)]
    pub enum UsageDimension { #[default] Run, Day, Agent, Project, Model, Person }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UsageTotals {
    #[serde(flatten)]
    pub tokens: Tokens,
    /// Reported and estimated together, at 10^10 to the dollar.
    pub cost_usd_ticks: i64,
    /// The part of the cost that is estimated.
    pub estimated_usd_ticks: i64,
    /// The tokens whose cost is unknown, and in no sum of money.
    pub unpriced_tokens: i64,
    /// Time at work, without the waits.
    pub seconds: i64,
    pub task_count: i64,
    pub completed_task_count: i64,
    pub failed_task_count: i64,
    /// The runs that started and reported no usage. What they spent is unknown.
    pub unreported_task_count: i64,
}

impl UsageTotals {
    /// Whether more was spent than the cost says.
    pub fn is_partial(&self) -> bool {
        self.unpriced_tokens > 0 || self.unreported_task_count > 0
    }
}

impl AddAssign for UsageTotals {
    fn add_assign(&mut self, more: Self) {
        self.tokens += more.tokens;
        for (sum, more) in [
            (&mut self.cost_usd_ticks, more.cost_usd_ticks),
            (&mut self.estimated_usd_ticks, more.estimated_usd_ticks),
            (&mut self.unpriced_tokens, more.unpriced_tokens),
            (&mut self.seconds, more.seconds),
            (&mut self.task_count, more.task_count),
            (&mut self.completed_task_count, more.completed_task_count),
            (&mut self.failed_task_count, more.failed_task_count),
            (&mut self.unreported_task_count, more.unreported_task_count),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}

impl Sum for UsageTotals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UsageGroup {
    /// The agent, project or user. Null for a day, a model, and the runs with no project.
    pub id: Option<AnyId>,
    /// A name, a model, or a day as `YYYY-MM-DD`.
    pub name: String,
    #[serde(flatten)]
    pub totals: UsageTotals,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FailureCount {
    pub reason: FailureReason,
    pub task_count: i64,
}

/// Each `by_*` adds up to `total`, and has the dearest first.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UsageReport {
    pub from: String,
    pub to: String,
    pub timezone: String,
    pub total: UsageTotals,
    /// Every day, in order.
    pub by_day: Vec<UsageGroup>,
    pub by_agent: Vec<UsageGroup>,
    pub by_project: Vec<UsageGroup>,
    /// Only tokens and cost add up: a run counts under each model that it used, or under none.
    pub by_model: Vec<UsageGroup>,
    pub by_person: Vec<UsageGroup>,
    /// The commonest first.
    pub failures: Vec<FailureCount>,
}

/// One run's part of a report. It outlives the run's issue or chat.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UsageRun {
    /// Null for someone else's chat.
    pub task_id: Option<RunId>,
    pub is_chat: bool,
    pub agent_id: AgentId,
    pub agent_name: String,
    /// Null, as is the title, if there is no issue or it has been deleted.
    pub issue_identifier: Option<String>,
    pub issue_title: Option<String>,
    pub project_id: Option<ProjectId>,
    pub project_name: Option<String>,
    pub user_id: UserId,
    pub user_name: String,
    pub status: RunStatus,
    pub failure_reason: Option<FailureReason>,
    pub started_at: Timestamp,
    pub usage: Vec<ModelUsage>,
    pub totals: UsageTotals,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UsageRunList {
    /// Newest first.
    pub tasks: Vec<UsageRun>,
    pub total: i64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct WeekQuery {
    /// Any day of the week, which begins on Monday; today if absent.
    pub date: Option<String>,
    pub timezone: Option<String>,
}

/// What the agents did in a week.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WeekReport {
    pub from: String,
    pub to: String,
    pub total: UsageTotals,
    /// The week before.
    pub previous: UsageTotals,
    /// The dearest first.
    pub agents: Vec<AgentWeek>,
    pub failures: Vec<FailureCount>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AgentWeek {
    pub agent_id: AgentId,
    pub agent_name: String,
    pub totals: UsageTotals,
    /// How many issues it worked on.
    pub issue_count: i64,
    /// How many of those are done now.
    pub done_count: i64,
    /// The 50 dearest.
    pub issues: Vec<IssueWeek>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueWeek {
    pub issue_id: IssueId,
    pub identifier: String,
    pub title: String,
    /// As it is now.
    pub status: String,
    pub status_category: StatusCategory,
    pub totals: UsageTotals,
}

/// US dollars for a million tokens of each class, to four decimal places.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

/// What estimates a model's cost where its CLI reports none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Price {
    /// A model's name, or the start of several and `*`.
    pub model: String,
    #[serde(flatten)]
    pub rates: Rates,
    /// It comes with Muster. It can be overridden and not removed.
    pub built_in: bool,
}

/// Usage of that model whose cost was unknown is estimated at once.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPrice {
    pub model: String,
    pub input: f64,
    pub output: f64,
    /// As `input` if absent.
    pub cache_read: Option<f64>,
    /// As `input` if absent.
    pub cache_write: Option<f64>,
    /// Also replace the estimates of past runs.
    #[serde(default)]
    pub reprice: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PriceQuery {
    pub model: String,
}
