//! The audit log.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Action, ActorType, AnyId, JsonObject, SubjectType, Timestamp};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// Actions, separated by commas.
    pub action: Option<String>,
    /// Subject types, separated by commas.
    pub subject_type: Option<String>,
    /// Only what this person or agent did, or what was done to them.
    pub involving: Option<AnyId>,
    /// RFC 3339.
    pub since: Option<String>,
    /// RFC 3339.
    pub until: Option<String>,
    /// The `next_before` of the page before.
    pub before: Option<i64>,
    /// 1 to 200; 50 if absent.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    /// Its number in the workspace's event log.
    pub seq: i64,
    pub action: Action,
    pub subject_type: SubjectType,
    pub subject_id: AnyId,
    pub subject_name: Option<String>,
    pub actor_type: ActorType,
    pub actor_id: Option<AnyId>,
    pub actor_name: Option<String>,
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub details: JsonObject,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditPage {
    /// Newest first.
    pub entries: Vec<AuditEntry>,
    /// Null on the last page.
    pub next_before: Option<i64>,
}
