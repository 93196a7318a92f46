//! Issues that an import brings. Nobody is woken or told.

mod activity;
mod fields;

use diesel::prelude::*;
use muster_api::{Action, ImportKind, ImportedIssue, IssueId, SubjectType};

pub(crate) use self::activity::activity;
pub(crate) use self::fields::Accepted;
use self::fields::{Field, take};
use super::edit::blank;
use super::save::differ;
use super::trash::trash_of;
use super::{IssueRow, counts, values};
use crate::events::Change;
use crate::imports::Replay;
use crate::imports::repeat::{self, Acts, Brought, Earlier, Fingerprints};
use crate::runs::wake;
use crate::store::Json;
use crate::store::schema::issues;
use crate::{Db, Error, Result, Tx, input};

pub(crate) fn issue(
    tx: &mut Tx,
    replay: &mut Replay,
    given: &ImportedIssue,
    earlier: Option<&Earlier>,
) -> Result<Option<Brought>> {
    let mut fingerprints = Fingerprints::of(Field::ALL.map(|field| field.of(given)));
    let mut incomplete = Vec::new();
    let brought = match earlier.map(|earlier| earlier.changed(&Field::ALL, &fingerprints)) {
        None => Some(create(tx, replay, given, &mut incomplete)?),
        Some(changed) if changed.is_empty() => None,
        Some(changed) => update(tx, replay, given, changed, &mut incomplete)?,
    };
    // What such a field refers to may have come by the next repeat.
    incomplete.into_iter().for_each(|field| fingerprints.forget(field as usize));
    Ok(brought.map(|brought| brought.with(fingerprints)))
}

fn create(
    tx: &mut Tx,
    replay: &mut Replay,
    given: &ImportedIssue,
    incomplete: &mut Vec<Field>,
) -> Result<Brought> {
    let number = free_number(tx, replay, given)?;
    let mut issue =
        IssueRow { id: IssueId(replay.own_id(ImportKind::Issue)), ..blank(&replay.author, number, tx.now) };
    for field in Field::ALL {
        incomplete.extend(take(tx, replay, &mut issue, given, field)?);
    }
    if number != i64::from(given.number) {
        replay.remark(format!("its number is taken, so here it is {}", replay.importer.issue_key(number)));
    }
    (issue.updated_at, issue.last_activity_at) = (given.updated_at, given.last_activity_at);
    explain_standstill(tx.db, replay, &mut issue)?;
    let id = issue.id;
    replay
        .unwritten
        .events
        .push(Change::new(SubjectType::Issue, id, Action::Created).numbered(tx, &replay.author)?);
    replay.unwritten.issues.push(issue);
    Ok(Brought::new(id))
}

pub(crate) fn write(tx: &mut Tx, new: &[IssueRow]) -> Result<()> {
    insert_all!(tx.db, issues::table, new)?;
    counts::add_all(tx, new)?;
    values::all_added(tx, new)
}

/// Takes those of the `changed` fields that nobody has changed here.
fn update(
    tx: &mut Tx,
    replay: &mut Replay,
    given: &ImportedIssue,
    changed: Vec<Field>,
    incomplete: &mut Vec<Field>,
) -> Result<Option<Brought>> {
    let Some(before) = replay.issue(tx.db, replay.source_id)? else { return Ok(None) };
    let acts = Acts::on(tx.db, before.id)?;
    // Runs and blockers here count on who has it and how far it is.
    let is_taken_up = acts.concern_a(SubjectType::Task) || before.dependencies.is_some();
    let mut issue = before.clone();
    for field in changed {
        let (name, actions) = field.describe();
        if acts.include(before.id, actions)
            || (is_taken_up && matches!(field, Field::Status | Field::Assignee))
        {
            replay.remarks.extend((field != Field::Position).then(|| repeat::overruled(name)));
        } else {
            incomplete.extend(take(tx, replay, &mut issue, given, field)?);
        }
    }
    let has_changed = differ(&before, &issue);
    if has_changed {
        if (&issue.status, issue.assignee_id) != (&before.status, before.assignee_id) {
            explain_standstill(tx.db, replay, &mut issue)?;
        }
        issue.revision += 1;
        issue.updated_at = issue.updated_at.max(given.updated_at);
        issue.last_activity_at = issue.last_activity_at.max(given.last_activity_at);
        diesel::update(issues::table.find(issue.id)).set(&issue).execute(tx.db)?;
        counts::moved(tx, &before, &issue)?;
        values::changed(tx, &before, &issue)?;
        tx.now = muster_api::Timestamp::now();
        Change::new(SubjectType::Issue, issue.id, Action::Imported).record(tx, &replay.importer)?;
    }
    Ok(Some(Brought::again(issue.id, has_changed)))
}

/// An agent's issue that looks active says why it is not, or the sweep would alert a person to each.
fn explain_standstill(db: &mut Db, replay: &Replay, issue: &mut IssueRow) -> Result<()> {
    issue.notice = None;
    if !issue.category.is_closed()
        && let Some(agent) = wake::responsible(db, &replay.importer, issue)?
    {
        issue.notice = wake::unstarted(db, &replay.importer, &agent, issue)?.map(Json::new);
    }
    Ok(())
}

fn free_number(tx: &mut Tx, replay: &Replay, given: &ImportedIssue) -> Result<i64> {
    let (workspace, number) =
        (replay.importer.workspace(), input::within("number", given.number, 1..=u32::MAX)?);
    let holders = issues::table
        .filter(issues::workspace_id.eq(workspace).or(issues::workspace_id.eq(trash_of(workspace))))
        .filter(issues::number.eq(i64::from(number)));
    let is_taken = holders.count().get_result::<i64>(tx.db)? > 0
        || replay.unwritten.issues.iter().any(|issue| issue.number == i64::from(number));
    if is_taken && !replay.may_renumber {
        let key = replay.importer.issue_key(number.into());
        return Err(Error::invalid(format_args!(
            "{key} is another issue here; --renumber gives it a new number"
        )));
    }
    let counters = tx.counters(workspace)?;
    let number = if is_taken { counters.last_issue + 1 } else { number.into() };
    counters.last_issue = counters.last_issue.max(number);
    Ok(number)
}
