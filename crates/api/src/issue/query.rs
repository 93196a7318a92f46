use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{ActorType, Issue};

keyword! {
    #[derive(Default)]
    pub enum IssueSort {
        #[default] Position, Title, CreatedAt, UpdatedAt, LastActivityAt, StartDate, DueDate, Priority,
        Status, Assignee, Creator, Project, Label, Stage, Cost, Property, Metadata,
    }
}

keyword! {
    #[derive(Default)]
    pub enum Direction { #[default] Asc, Desc }
}

/// An issue must pass every filter. Values separated by commas are alternatives.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams, ToSchema)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct IssueQuery {
    /// Issue ids.
    pub id: Option<String>,
    /// Keys of statuses.
    pub status: Option<String>,
    /// Categories, each with all its statuses.
    pub status_category: Option<String>,
    pub priority: Option<String>,
    /// Ids, `me` or `none`.
    pub assignee_id: Option<String>,
    pub assignee_type: Option<ActorType>,
    /// Ids or `me`.
    pub creator_id: Option<String>,
    /// Ids or `none`.
    pub project_id: Option<String>,
    /// Ids or `none`.
    pub parent_issue_id: Option<String>,
    /// Ids or `none`.
    pub label_id: Option<String>,
    /// Numbers or `none`.
    pub stage: Option<String>,
    /// Text that the title contains, in any case.
    pub title: Option<String>,
    /// Models or `none`.
    pub model: Option<String>,
    /// A day, `none`, or a range that includes its ends: `2030-01-01..2030-01-31`, `..2030-01-31`, `2030-01-01..`.
    /// A day can also be `today`, `today+7` or `today-7`, in UTC.
    pub start_date: Option<String>,
    /// As `start_date`.
    pub due_date: Option<String>,
    /// A day or a range, of days in UTC or of times.
    pub created_at: Option<String>,
    /// As `created_at`.
    pub updated_at: Option<String>,
    /// Whether an agent is working on it now.
    pub working: Option<bool>,
    /// Whether it is in review, blocked, or open with a notice.
    pub needs_person: Option<bool>,
    /// A JSON object. Each key maps to a value, an array of values to accept, `null` for none, or `{"from":…,"to":…}`.
    pub metadata: Option<String>,
    /// As `metadata`, by property id.
    pub properties: Option<String>,
    /// Ascending `priority` puts urgent first. Issues without the value come last either way.
    pub sort: Option<IssueSort>,
    /// The property's id or the metadata's key, for those sorts.
    pub sort_key: Option<String>,
    pub direction: Option<Direction>,
    /// 100 if absent, and at most.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueList {
    pub issues: Vec<Issue>,
    pub total: i64,
    /// The list holds every event up to this number.
    pub seq: i64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TrashQuery {
    /// 100 if absent, and at most.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

keyword! {
    pub enum Grouping { Status, Priority, Assignee, Creator, Project, Label }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueGroup {
    /// What to filter by for its issues: a keyword, an id or `none`.
    pub key: String,
    pub name: String,
    pub total: i64,
}

/// The groups that have issues. An issue with several labels is in several.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueGroups {
    pub groups: Vec<IssueGroup>,
    /// How many issues there are.
    pub total: i64,
    pub seq: i64,
}
