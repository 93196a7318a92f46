use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{ActorType, AgentId, AnyId, SquadId, SquadMemberId, Timestamp, UserId, WorkspaceId};

/// A leader, and the agents and people that it hands work to.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Squad {
    pub id: SquadId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub description: String,
    /// How to route work. No agent but the leader is given them.
    pub instructions: String,
    pub avatar_url: Option<String>,
    pub leader_id: AgentId,
    pub creator_id: UserId,
    /// With the leader.
    pub member_count: usize,
    /// The first three.
    pub member_preview: Vec<SquadMember>,
    /// Whether the caller may give it work, which takes the right to run its leader.
    pub can_run: bool,
    pub can_edit: bool,
    pub archived_at: Option<Timestamp>,
    pub archived_by: Option<UserId>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// Creating a squad needs `name` and `leader_id`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SquadSettings {
    pub name: Option<String>,
    /// A former leader stays as a member.
    pub leader_id: Option<AgentId>,
    pub description: Option<String>,
    pub instructions: Option<String>,
    /// An upload's `url`. Empty clears it.
    pub avatar_url: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SquadQuery {
    pub include_archived: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SquadMember {
    pub id: SquadMemberId,
    pub squad_id: SquadId,
    pub member_type: ActorType,
    pub member_id: AnyId,
    /// Free text that the leader goes by. The leader's own is `leader`.
    pub role: String,
    /// Who may use the squad but may not run this agent. Never set in a `member_preview`.
    pub warning: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SquadMembership {
    /// `member` or `agent`.
    pub member_type: ActorType,
    pub member_id: AnyId,
    /// `member` if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
}

/// Who does what, and why.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Delegation {
    pub assignments: Vec<Assignment>,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// One of the squad, by name or id.
    pub member: String,
    pub task: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FinishLeading {
    /// Posted in place of the run's last message.
    pub summary: Option<String>,
}

keyword! {
    pub enum EvaluationOutcome { Action, NoAction, Failed }
}

/// What a leader made of whatever woke it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluation {
    pub outcome: EvaluationOutcome,
    #[serde(default)]
    pub reason: String,
}

/// The timeline's entry for an evaluation.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Evaluated {
    pub id: AnyId,
    pub action: crate::Action,
    pub created_at: Timestamp,
}
