use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use utoipa::{IntoParams, ToSchema};

use crate::{
    ActorType, AnyId, DaemonId, Patch, Priority, ProjectId, ResourceId, Timestamp, UserId, WorkspaceId,
};

keyword! {
    #[derive(Default)]
    pub enum ProjectStatus { #[default] Planned, InProgress, Paused, Completed, Cancelled }
}

keyword! {
    /// When an agent's branch goes to the remote, where CI may run it with the team's secrets.
    #[derive(Default)]
    pub enum Publish { #[default] OnRequest, AfterRun }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Project {
    pub id: ProjectId,
    pub workspace_id: WorkspaceId,
    pub title: String,
    /// Given to the runs of its issues.
    pub description: Option<String>,
    pub icon: Option<String>,
    pub status: ProjectStatus,
    pub priority: Priority,
    pub lead_type: Option<ActorType>,
    pub lead_id: Option<AnyId>,
    pub start_date: Option<String>,
    pub due_date: Option<String>,
    /// A shell command that runs once in each new checkout, before the agent.
    pub setup_command: Option<String>,
    pub publish: Publish,
    pub issue_count: i64,
    pub done_count: i64,
    pub resource_count: i64,
    /// Runs start in the first.
    pub resources: Vec<Resource>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateProject {
    pub title: String,
    pub description: Option<String>,
    pub icon: Option<String>,
    pub status: Option<ProjectStatus>,
    pub priority: Option<Priority>,
    pub lead_type: Option<ActorType>,
    pub lead_id: Option<AnyId>,
    pub start_date: Option<String>,
    pub due_date: Option<String>,
    pub setup_command: Option<String>,
    pub publish: Option<Publish>,
    #[serde(default)]
    pub resources: Vec<CreateResource>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateProject {
    pub title: Option<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub description: Patch<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub icon: Patch<String>,
    pub status: Option<ProjectStatus>,
    pub priority: Option<Priority>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<ActorType>)]
    pub lead_type: Patch<ActorType>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<AnyId>)]
    pub lead_id: Patch<AnyId>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub start_date: Patch<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub due_date: Patch<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub setup_command: Patch<String>,
    pub publish: Option<Publish>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ProjectQuery {
    pub status: Option<ProjectStatus>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProjectList {
    pub projects: Vec<Project>,
    pub total: i64,
}

keyword! {
    /// `github_repo` stands for a Git repository on any host, or at a path.
    pub enum ResourceType { GithubRepo, LocalDirectory }
}

keyword! {
    /// Whether runs work in a local directory itself, one at a time, or each on a branch that starts
    /// from a snapshot of it.
    #[derive(Default)]
    pub enum DirectoryMode { #[default] InPlace, Worktree }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceRef {
    /// A Git URL, or an absolute path on one machine. For a local directory it repeats `local_path`.
    #[serde(default)]
    #[schema(required = true)]
    pub url: String,
    /// The branch, tag or commit that work starts from; the default branch if absent.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The default branch that a daemon saw when the repository was linked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_branch_hint: Option<String>,
    /// The machine that has the path. It may be left out by someone who owns only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daemon_id: Option<DaemonId>,
    /// Only for a local directory, as are the fields below.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_mode: Option<DirectoryMode>,
}

impl ResourceRef {
    pub fn kind(&self) -> ResourceType {
        if self.local_path.is_some() { ResourceType::LocalDirectory } else { ResourceType::GithubRepo }
    }

    /// `None` for a repository.
    pub fn directory_mode(&self) -> Option<DirectoryMode> {
        self.local_path.as_ref().map(|_| self.execution_mode.unwrap_or_default())
    }
}

/// What a run says to `muster repo checkout`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckOut {
    /// One of the project's or the workspace's repositories.
    pub url: String,
    /// What a new branch starts from.
    #[serde(rename = "ref")]
    pub base: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CheckedOut {
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Resource {
    pub id: ResourceId,
    pub workspace_id: WorkspaceId,
    pub project_id: ProjectId,
    pub resource_type: ResourceType,
    pub resource_ref: ResourceRef,
    pub label: Option<String>,
    pub position: i32,
    /// Why the URL could not be reached when it was linked. An unreachable path is refused instead.
    pub link_error: Option<String>,
    pub created_by: UserId,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateResource {
    pub resource_type: ResourceType,
    pub resource_ref: ResourceRef,
    pub label: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateResource {
    pub resource_ref: Option<ResourceRef>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub label: Patch<String>,
    pub position: Option<i32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ResourceList {
    pub resources: Vec<Resource>,
    pub total: i64,
}
