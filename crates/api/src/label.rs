use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{LabelId, Timestamp, WorkspaceId};

keyword! {
    /// What a label can be put on.
    pub enum Labelled { Issue }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Label {
    pub id: LabelId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    /// As `#rrggbb`.
    pub color: String,
    pub description: String,
    pub resource_type: Labelled,
    /// How many issues have it.
    pub usage_count: i64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateLabel {
    pub name: String,
    /// Grey if absent.
    pub color: Option<String>,
    pub description: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateLabel {
    pub name: Option<String>,
    pub color: Option<String>,
    pub description: Option<String>,
}

/// In order of name.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LabelList {
    pub labels: Vec<Label>,
    pub total: i64,
}

impl From<Vec<Label>> for LabelList {
    fn from(labels: Vec<Label>) -> Self {
        Self { total: labels.len() as i64, labels }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddLabel {
    pub label_id: LabelId,
}
