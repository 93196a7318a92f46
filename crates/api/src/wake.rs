//! Who a comment wakes, and what agents ask of people.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AgentId, SquadId};

/// What a comment means for one agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Wake {
    /// For a squad, its leader. Null if the mention names no one agent.
    pub agent_id: Option<AgentId>,
    pub squad_id: Option<SquadId>,
    pub name: String,
    pub reason: WakeReason,
    pub outcome: WakeOutcome,
    /// Why it runs and what it waits for, or why it does not.
    pub text: String,
}

keyword! {
    pub enum WakeReason { Mentioned, Thread, Assignee }
}

keyword! {
    /// A comment `starts` a run, `joins` one that is queued, or `follows` one that is under way.
    pub enum WakeOutcome { Starts, Joins, Follows, Skipped, Refused }
}

impl WakeOutcome {
    pub fn runs(self) -> bool {
        matches!(self, Self::Starts | Self::Joins | Self::Follows)
    }
}

/// What a run says to `muster ask`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    pub text: String,
    /// Up to 10 answers to choose from. Any other can still be given.
    #[serde(default)]
    pub options: Vec<String>,
}

/// The part of a question or a plan that waits for a person.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub options: Vec<String>,
    pub state: QuestionState,
}

keyword! {
    #[derive(Default)]
    pub enum QuestionState { #[default] Open, Answered, Approved }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// One of the options, or anything else. For a plan, what to change.
    pub text: String,
}
