use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::StatusCategory;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Status {
    /// What an issue's `status` holds. It never changes.
    pub key: String,
    pub name: String,
    pub category: StatusCategory,
    pub color: String,
    pub description: String,
    /// Its place within its category, lowest first. The built-in one is at 0.
    pub position: i32,
    pub built_in: bool,
    pub issue_count: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateStatus {
    pub name: String,
    /// Made from the name if absent.
    pub key: Option<String>,
    /// How it behaves. This never changes.
    pub category: StatusCategory,
    /// Its category's if absent.
    pub color: Option<String>,
    pub description: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateStatus {
    pub name: Option<String>,
    pub color: Option<String>,
    pub description: Option<String>,
    pub position: Option<i32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StatusRemoval {
    /// The status that its issues get, of the same category; the built-in one if absent.
    pub move_to: Option<String>,
}

/// In the board's order.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StatusList {
    pub statuses: Vec<Status>,
}
