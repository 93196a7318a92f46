//! How many issues each project has in each status and priority, kept up as issues change.

use std::collections::HashMap;

use diesel::dsl::sum;
use diesel::prelude::*;
use muster_api::{ProjectId, StatusCategory};
use uuid::Uuid;

use super::IssueRow;
use crate::store::schema::issue_counts as counts;
use crate::{Actor, Db, Result, Tx};

const NO_PROJECT: ProjectId = ProjectId(Uuid::nil());

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Progress {
    pub issues: i64,
    pub closed: i64,
}

pub(super) fn add(tx: &mut Tx, issue: &IssueRow, change: i32) -> Result<()> {
    let project = issue.project_id.unwrap_or(NO_PROJECT);
    let row = counts::table.find((issue.workspace_id, project, &issue.status, issue.priority));
    if diesel::update(row).set(counts::issues.eq(counts::issues + change)).execute(tx.db)? == 0 {
        let first = (
            counts::workspace_id.eq(issue.workspace_id),
            counts::project_id.eq(project),
            counts::status.eq(&issue.status),
            counts::priority.eq(issue.priority),
            counts::category.eq(issue.category),
            counts::issues.eq(change),
        );
        diesel::insert_into(counts::table).values(first).execute(tx.db)?;
    }
    Ok(())
}

pub(super) fn moved(tx: &mut Tx, before: &IssueRow, after: &IssueRow) -> Result<()> {
    if (before.project_id, &before.status, before.priority)
        != (after.project_id, &after.status, after.priority)
    {
        add(tx, before, -1)?;
        add(tx, after, 1)?;
    }
    Ok(())
}

/// An empty list of statuses or priorities means any.
pub(super) fn total(
    db: &mut Db,
    actor: &Actor,
    project: Option<ProjectId>,
    statuses: &[String],
    priorities: &[i32],
) -> Result<i64> {
    let mut query = counts::table
        .filter(counts::workspace_id.eq(actor.workspace()))
        .select(sum(counts::issues))
        .into_boxed();
    if let Some(project) = project {
        query = query.filter(counts::project_id.eq(project).and(counts::project_id.ne(NO_PROJECT)));
    }
    query = any_of!(query, counts::status, statuses);
    query = any_of!(query, counts::priority, priorities);
    Ok(query.get_result::<Option<i64>>(db)?.unwrap_or(0))
}

pub(crate) fn by_project(db: &mut Db, actor: &Actor) -> Result<HashMap<ProjectId, Progress>> {
    let rows: Vec<(ProjectId, StatusCategory, i32)> = counts::table
        .filter(counts::workspace_id.eq(actor.workspace()))
        .select((counts::project_id, counts::category, counts::issues))
        .load(db)?;
    let mut projects = HashMap::<ProjectId, Progress>::new();
    for (project, category, issues) in rows {
        let progress = projects.entry(project).or_default();
        progress.issues += i64::from(issues);
        progress.closed += if category.is_closed() { i64::from(issues) } else { 0 };
    }
    Ok(projects)
}
