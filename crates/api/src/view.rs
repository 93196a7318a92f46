use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{IssueQuery, JsonObject, Timestamp, UserId, ViewId, WorkspaceId};

/// A list of issues that someone has saved.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct View {
    pub id: ViewId,
    pub workspace_id: WorkspaceId,
    pub owner_id: UserId,
    pub name: String,
    /// Every member sees it, and admins may change it too.
    pub shared: bool,
    pub filter: IssueQuery,
    /// How the web app lays it out. The server only keeps this.
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub display: JsonObject,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateView {
    pub name: String,
    pub shared: Option<bool>,
    pub filter: Option<IssueQuery>,
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub display: Option<JsonObject>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateView {
    pub name: Option<String>,
    pub shared: Option<bool>,
    /// Replaces the whole filter.
    pub filter: Option<IssueQuery>,
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub display: Option<JsonObject>,
}

/// The caller's own views and the shared ones, in order of name.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ViewList {
    pub views: Vec<View>,
}
