//! What the ledger's ids stand for now.

use std::collections::HashMap;

use diesel::prelude::*;
use muster_api::{AgentId, IssueId, ProjectId, StatusCategory, UsageRun, UserId, WorkspaceId};

use super::Entry;
use crate::store::schema::issues;
use crate::{Actor, Db, Result, agents, projects, workspaces};

pub(super) struct Names {
    agents: HashMap<AgentId, String>,
    projects: HashMap<ProjectId, String>,
    people: HashMap<UserId, String>,
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = issues)]
pub(super) struct Heading {
    workspace_id: WorkspaceId,
    pub number: i64,
    pub title: String,
    pub status: String,
    pub category: StatusCategory,
}

impl Names {
    pub fn load(db: &mut Db, actor: &Actor) -> Result<Self> {
        let members = workspaces::members(db, actor)?;
        Ok(Self {
            agents: agents::names(db, actor)?,
            projects: projects::titles(db, actor)?,
            people: members.into_iter().map(|member| (member.user_id, member.name)).collect(),
        })
    }

    pub fn agent(&self, id: AgentId) -> String {
        self.agents.get(&id).cloned().unwrap_or_default()
    }

    pub fn project(&self, id: Option<ProjectId>) -> String {
        let title = |id| self.projects.get(&id).map_or("A deleted project", String::as_str);
        id.map_or("No project", title).to_owned()
    }

    pub fn person(&self, id: UserId) -> String {
        self.people.get(&id).map_or("A former member", String::as_str).to_owned()
    }

    pub fn runs(&self, db: &mut Db, actor: &Actor, entries: Vec<Entry>) -> Result<Vec<UsageRun>> {
        let headings = headings(db, actor, entries.iter().filter_map(|entry| entry.issue_id).collect())?;
        let reader = actor.require_person().ok();
        let run = |entry: Entry| {
            let issue = entry.issue_id.and_then(|id| headings.get(&id));
            UsageRun {
                task_id: (!entry.is_chat || reader == Some(entry.user_id)).then_some(entry.run_id),
                is_chat: entry.is_chat,
                agent_id: entry.agent_id,
                agent_name: self.agent(entry.agent_id),
                issue_identifier: issue.map(|issue| actor.issue_key(issue.number)),
                issue_title: issue.map(|issue| issue.title.clone()),
                project_id: entry.project_id,
                project_name: entry.project_id.is_some().then(|| self.project(entry.project_id)),
                user_id: entry.user_id,
                user_name: self.person(entry.user_id),
                status: entry.status,
                failure_reason: entry.failure_reason,
                started_at: entry.began_at,
                totals: entry.totals(),
                usage: entry.models.into_inner(),
            }
        };
        Ok(entries.into_iter().map(run).collect())
    }
}

/// Of those that have not been deleted.
pub(super) fn headings(db: &mut Db, actor: &Actor, ids: Vec<IssueId>) -> Result<HashMap<IssueId, Heading>> {
    let mut headings = HashMap::<IssueId, Heading>::new();
    for ids in ids.chunks(1_000) {
        let rows = issues::table.filter(issues::id.eq_any(ids)).select((issues::id, Heading::as_select()));
        headings.extend(rows.load::<(IssueId, Heading)>(db)?);
    }
    // Filtered here, as the planner would otherwise walk the workspace instead of the ids.
    headings.retain(|_, heading| heading.workspace_id == actor.workspace());
    Ok(headings)
}
