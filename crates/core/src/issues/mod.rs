//! The work. Every change to an issue, whoever makes it, goes through [`save`].

pub(crate) mod counts;
mod edit;
mod list;
mod save;

use diesel::prelude::*;
use muster_api::{
    ActorType, AgentId, AnyId, Issue, IssueId, JsonObject, Notice, Priority, ProjectId, StatusCategory,
    Timestamp, WorkspaceId,
};

pub use self::edit::{create, update};
pub use self::list::{children, list};
pub(crate) use self::save::{save, touch};
use crate::error::Found;
use crate::store::Json;
use crate::store::schema::issues;
use crate::{Actor, Db, Error, Result, input, workspaces};

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = issues, treat_none_as_default_value = false)]
pub(crate) struct IssueRow {
    pub id: IssueId,
    workspace_id: WorkspaceId,
    pub number: i64,
    pub status: String,
    pub category: StatusCategory,
    pub priority: i32,
    pub assignee_type: Option<ActorType>,
    pub assignee_id: Option<AnyId>,
    pub creator_type: ActorType,
    pub creator_id: AnyId,
    pub parent_id: Option<IssueId>,
    pub project_id: Option<ProjectId>,
    position: f64,
    stage: Option<i32>,
    start_date: Option<String>,
    due_date: Option<String>,
    revision: i64,
    pub cost_ticks: Option<i64>,
    last_activity_at: Timestamp,
    pub created_at: Timestamp,
    updated_at: Timestamp,
    pub notice: Option<Json<Notice>>,
    pub title: String,
    title_key: String,
    pub description: Option<String>,
}

impl IssueRow {
    pub fn assigned_agent(&self) -> Option<AgentId> {
        self.assignee_id.filter(|_| self.assignee_type == Some(ActorType::Agent)).map(|id| AgentId(id.0))
    }

    /// Gives it the built-in status of `category`.
    pub fn move_to(&mut self, category: StatusCategory) {
        self.status = category.as_str().to_owned();
        self.category = category;
    }

    fn view(self, actor: &Actor) -> Issue {
        Issue {
            id: self.id,
            workspace_id: self.workspace_id,
            number: self.number,
            identifier: actor.issue_key(self.number),
            title: self.title,
            description: self.description,
            status: self.status,
            status_category: self.category,
            priority: Priority::from_rank(self.priority),
            assignee_type: self.assignee_type,
            assignee_id: self.assignee_id,
            creator_type: self.creator_type,
            creator_id: self.creator_id,
            parent_issue_id: self.parent_id,
            project_id: self.project_id,
            position: self.position,
            stage: self.stage,
            start_date: self.start_date,
            due_date: self.due_date,
            revision: self.revision,
            metadata: JsonObject::new(),
            properties: JsonObject::new(),
            notice: self.notice.map(Json::into_inner),
            cost_usd_ticks: self.cost_ticks,
            last_activity_at: self.last_activity_at,
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }
}

pub fn get(db: &mut Db, actor: &Actor, issue: &str) -> Result<Issue> {
    Ok(resolve(db, actor, issue)?.view(actor))
}

/// Finds an issue by its id, or by its key under any prefix that the workspace has had.
pub(crate) fn resolve(db: &mut Db, actor: &Actor, reference: &str) -> Result<IssueRow> {
    if let Ok(id) = reference.parse() {
        return load(db, actor, id);
    }
    let name = || format!("issue {}", input::clip(reference, 40));
    let key =
        reference.rsplit_once('-').and_then(|(prefix, number)| Some((prefix, number.parse::<i64>().ok()?)));
    let (prefix, number) = key.ok_or_else(|| Error::not_found(name()))?;
    if !prefix.eq_ignore_ascii_case(actor.prefix())
        && !workspaces::load(db, actor)?.former_prefixes.contains(&prefix.to_uppercase())
    {
        return Err(Error::not_found(name()).hint(format_args!("Keys here start with {}-.", actor.prefix())));
    }
    let numbered = issues::workspace_id.eq(actor.workspace()).and(issues::number.eq(number));
    issues::table.filter(numbered).get_result(db).optional()?.ok_or_else(|| Error::not_found(name()))
}

pub(crate) fn load(db: &mut Db, actor: &Actor, id: IssueId) -> Result<IssueRow> {
    issues::table
        .find(id)
        .filter(issues::workspace_id.eq(actor.workspace()))
        .get_result(db)
        .or_not_found("issue")
}

pub(crate) fn many(db: &mut Db, actor: &Actor, ids: &[AnyId]) -> Result<Vec<Issue>> {
    let rows: Vec<IssueRow> = issues::table.filter(issues::id.eq_any(ids)).load(db)?;
    // Filtered here, as the planner would otherwise walk the workspace instead of the ids.
    Ok(rows
        .into_iter()
        .filter(|row| row.workspace_id == actor.workspace())
        .map(|row| row.view(actor))
        .collect())
}

pub(crate) fn in_project(
    db: &mut Db,
    actor: &Actor,
    project: ProjectId,
    limit: i64,
) -> Result<Vec<IssueRow>> {
    let belongs = issues::project_id.eq(project).and(issues::workspace_id.eq(actor.workspace()));
    Ok(issues::table.filter(belongs).limit(limit).load(db)?)
}
