//! How many issues each project has in each status and priority, kept up as issues change.

use std::collections::HashMap;

use diesel::dsl::sum;
use diesel::prelude::*;
use muster_api::{ProjectId, StatusCategory};
use uuid::Uuid;

use super::IssueRow;
use super::filter::{Choice, Filter, Test};
use crate::store::Backend;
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

pub(super) fn add_all(tx: &mut Tx, issues: &[IssueRow]) -> Result<()> {
    let mut cells = HashMap::new();
    for issue in issues {
        cells.entry(cell_of(issue)).or_insert((issue, 0)).1 += 1;
    }
    cells.into_values().try_for_each(|(example, count)| add(tx, example, count))
}

fn cell_of(issue: &IssueRow) -> (Option<ProjectId>, &str, i32) {
    (issue.project_id, &issue.status, issue.priority)
}

pub(super) fn moved(tx: &mut Tx, before: &IssueRow, after: &IssueRow) -> Result<()> {
    if cell_of(before) != cell_of(after) {
        add(tx, before, -1)?;
        add(tx, after, 1)?;
    }
    Ok(())
}

/// How many issues pass the filter, if these counts can tell.
pub(super) fn total(db: &mut Db, filter: &Filter) -> Result<Option<i64>> {
    let Some(rows) = matching(filter) else { return Ok(None) };
    Ok(Some(rows.select(sum(counts::issues)).get_result::<Option<i64>>(db)?.unwrap_or(0)))
}

/// The issues that share a project, a status and a priority.
#[derive(Debug, Queryable)]
pub(super) struct Cell {
    project: ProjectId,
    pub status: String,
    pub priority: i32,
    pub issues: i32,
}

impl Cell {
    pub fn project(&self) -> Option<ProjectId> {
        Some(self.project).filter(|project| *project != NO_PROJECT)
    }
}

/// The issues that pass the filter, if these counts can tell.
pub(super) fn cells(db: &mut Db, filter: &Filter) -> Result<Option<Vec<Cell>>> {
    let columns = (counts::project_id, counts::status, counts::priority, counts::issues);
    Ok(matching(filter).map(|rows| rows.select(columns).load(db)).transpose()?)
}

fn matching(filter: &Filter) -> Option<counts::BoxedQuery<'_, Backend>> {
    let all = counts::table.filter(counts::workspace_id.eq(filter.workspace)).into_boxed();
    filter.tests.iter().try_fold(all, |rows, test| match test {
        Test::Status(keys) => Some(any_of!(rows, counts::status, keys)),
        Test::Priority(ranks) => Some(any_of!(rows, counts::priority, ranks)),
        Test::Project(Choice { values, none }) => {
            let real = values.iter().copied().filter(|project| *project != NO_PROJECT);
            Some(
                rows.filter(
                    counts::project_id.eq_any(Vec::from_iter(real.chain(none.then_some(NO_PROJECT)))),
                ),
            )
        }
        _ => None,
    })
}

pub(crate) fn by_status(db: &mut Db, actor: &Actor) -> Result<HashMap<String, i64>> {
    let mut statuses = HashMap::new();
    for cell in cells(db, &Filter::everything(actor))?.unwrap_or_default() {
        *statuses.entry(cell.status).or_default() += i64::from(cell.issues);
    }
    Ok(statuses)
}

/// For a status that is gone, as its key may come back in another category.
pub(crate) fn forget_status(tx: &mut Tx, actor: &Actor, key: &str) -> Result<()> {
    let stale = counts::workspace_id.eq(actor.workspace()).and(counts::status.eq(key));
    diesel::delete(counts::table.filter(stale)).execute(tx.db)?;
    Ok(())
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
