use diesel::prelude::*;
use muster_api::{Direction, IssueList, IssueQuery, IssueSort, Priority, StatusCategory};

use super::{IssueRow, counts, resolve};
use crate::store::Backend;
use crate::store::schema::issues;
use crate::{Actor, Db, Result, events, input};

const PAGE: u32 = 100;

type Query<'a> = issues::BoxedQuery<'a, Backend>;

pub fn list(db: &mut Db, actor: &Actor, query: &IssueQuery) -> Result<IssueList> {
    let statuses =
        input::keywords::<StatusCategory>("status", query.status.as_deref(), StatusCategory::NAMES)?;
    let statuses: Vec<_> = statuses.iter().map(ToString::to_string).collect();
    let priorities = input::keywords::<Priority>("priority", query.priority.as_deref(), Priority::NAMES)?;
    let priorities: Vec<_> = priorities.into_iter().map(Priority::rank).collect();
    let matching = || {
        let mut rows = issues::table.filter(issues::workspace_id.eq(actor.workspace())).into_boxed();
        rows = any_of!(rows, issues::status, statuses);
        rows = any_of!(rows, issues::priority, priorities);
        rows = any_of!(rows, issues::assignee_id, query.assignee_id.as_slice());
        any_of!(rows, issues::project_id, query.project_id.as_slice())
    };

    let seq = events::latest(db, actor)?;
    let total = match query.assignee_id {
        None => counts::total(db, actor, query.project_id, &statuses, &priorities)?,
        Some(_) => matching().count().get_result(db)?,
    };
    let rows: Vec<IssueRow> =
        sorted(matching(), query.sort.unwrap_or_default(), query.direction.unwrap_or_default())
            .limit(query.limit.filter(|limit| *limit > 0).unwrap_or(PAGE).min(PAGE).into())
            .offset(query.offset.unwrap_or(0).into())
            .load(db)?;
    Ok(IssueList { issues: rows.into_iter().map(|row| row.view(actor)).collect(), total, seq })
}

pub fn children(db: &mut Db, actor: &Actor, parent: &str) -> Result<IssueList> {
    let parent = resolve(db, actor, parent)?;
    let seq = events::latest(db, actor)?;
    let rows: Vec<IssueRow> =
        issues::table.filter(issues::parent_id.eq(parent.id)).order(issues::number).load(db)?;
    Ok(IssueList {
        total: rows.len() as i64,
        issues: rows.into_iter().map(|row| row.view(actor)).collect(),
        seq,
    })
}

/// The number breaks ties, so that pages neither overlap nor skip.
fn sorted(rows: Query<'_>, sort: IssueSort, direction: Direction) -> Query<'_> {
    macro_rules! by {
        ($rows:expr, $key:expr) => {
            match direction {
                Direction::Asc => $rows.then_order_by(($key.asc(), issues::number.asc())),
                Direction::Desc => $rows.then_order_by(($key.desc(), issues::number.desc())),
            }
        };
    }
    match sort {
        IssueSort::Position => by!(rows, issues::position),
        IssueSort::Title => by!(rows, issues::title_key),
        IssueSort::CreatedAt => by!(rows, issues::number),
        IssueSort::UpdatedAt => by!(rows, issues::updated_at),
        IssueSort::StartDate => by!(rows.order(issues::start_date.is_null()), issues::start_date),
        IssueSort::DueDate => by!(rows.order(issues::due_date.is_null()), issues::due_date),
        IssueSort::Priority => by!(rows, (issues::priority * -1)),
    }
}
