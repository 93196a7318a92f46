use diesel::prelude::*;
use muster_api::{IssueId, IssueList, IssueQuery};

use super::filter::{Choice, Filter, Test};
use super::{IssueRow, Sort, resolve, views};
use crate::{Actor, Db, Result, events};

const PAGE: u32 = 100;

pub fn list(db: &mut Db, actor: &Actor, query: &IssueQuery) -> Result<IssueList> {
    let (filter, sort) = (Filter::parse(db, actor, query)?, Sort::parse(db, actor, query)?);
    let seq = events::latest(db, actor)?;
    let (total, offset) = (filter.count(db)?, query.offset.unwrap_or(0).into());
    let filter = filter.passed_by(total);
    // Looking for a page that is not there could read every issue.
    let rows = if offset < total {
        sort.page(db, actor, &filter, offset, page_size(query.limit))?
    } else {
        Vec::new()
    };
    Ok(IssueList { issues: views(db, actor, rows)?, total, seq })
}

pub fn children(db: &mut Db, actor: &Actor, parent: &str) -> Result<IssueList> {
    let parent = resolve(db, actor, parent)?;
    let seq = events::latest(db, actor)?;
    let rows = children_of(db, actor, parent.id)?;
    Ok(IssueList { total: rows.len() as i64, issues: views(db, actor, rows)?, seq })
}

/// Oldest first.
pub(super) fn children_of(db: &mut Db, actor: &Actor, parent: IssueId) -> Result<Vec<IssueRow>> {
    let mut rows: Vec<IssueRow> =
        Filter::everything(actor).and(Test::Parent(Choice::of(parent))).rows().load(db)?;
    // Sorted here, as the planner would otherwise walk the workspace in this order.
    rows.sort_by_key(|row| row.number);
    Ok(rows)
}

pub(super) fn page_size(limit: Option<u32>) -> i64 {
    limit.filter(|limit| *limit > 0).unwrap_or(PAGE).min(PAGE).into()
}
