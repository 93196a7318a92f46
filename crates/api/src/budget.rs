use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use utoipa::ToSchema;

use crate::{AgentId, BudgetId, Patch, Timestamp};

keyword! {
    /// What one allowance is for.
    pub enum BudgetScope { Run, Issue, Agent, Workspace }
}

keyword! {
    /// In UTC. A week begins on Monday.
    #[derive(Default)]
    pub enum BudgetPeriod { Day, Week, #[default] Month }
}

keyword! {
    /// `warning` is from 80% of any limit and `exhausted` from 100%.
    #[derive(PartialOrd, Ord)]
    pub enum BudgetState { Ok, Warning, Exhausted }
}

/// Whichever is reached first binds. Null is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Limits {
    /// 10^10 to the dollar.
    pub cost_usd_ticks: Option<i64>,
    /// Of all four classes together.
    pub tokens: Option<i64>,
    pub seconds: Option<i64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Spent {
    pub cost_usd_ticks: i64,
    pub tokens: i64,
    pub seconds: i64,
    /// The tokens whose cost is unknown, which a limit in money cannot see.
    pub unpriced_tokens: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Budget {
    pub id: BudgetId,
    pub scope: BudgetScope,
    pub agent_id: Option<AgentId>,
    pub issue_identifier: Option<String>,
    /// Such as `Builder`, `ACME-7`, `Each run of Builder` or `The workspace`.
    pub name: String,
    /// Only for an agent or the workspace.
    pub period: Option<BudgetPeriod>,
    pub resets_at: Option<Timestamp>,
    pub limits: Limits,
    /// Null where each run or each issue has an allowance of its own.
    pub spent: Option<Spent>,
    pub state: BudgetState,
    pub updated_at: Timestamp,
}

/// Makes the budget with this scope, subject and period, or changes the limits that are given.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetBudget {
    pub scope: BudgetScope,
    /// Needed for `agent`. With `run`: only this agent's runs, in place of the budget for each run.
    pub agent_id: Option<AgentId>,
    /// With `issue`: this one, by id or key, in place of the budget for each issue.
    pub issue_id: Option<String>,
    /// For `agent` and `workspace`; `month` if absent.
    pub period: Option<BudgetPeriod>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<i64>)]
    pub cost_usd_ticks: Patch<i64>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<i64>)]
    pub tokens: Patch<i64>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<i64>)]
    pub seconds: Patch<i64>,
}
