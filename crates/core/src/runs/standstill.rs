//! What an issue says for itself once a run on it has ended.

use muster_api::{IssueId, Notice, NoticeKind, Purpose};

use super::effects::{Statement, looks_active};
use super::{RunRow, active_on, chain, lead, stranded, wake};
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::{Actor, Db, Result, Tx, comments, inbox, workspaces};

/// Wakes the leaders that waited for `ended`, and sees that the issue does not stall in silence.
pub(super) fn account_for(tx: &mut Tx, agent: &Actor, issue: IssueId, ended: &RunRow) -> Result<()> {
    lead::report_back(tx, agent, issue)?;
    let issue = issues::load(tx.db, agent, issue)?;
    let mut marked = issue.clone();
    chain::mark_stop(tx.db, agent, &mut marked, ended)?;
    comments::questions::mark(tx.db, &mut marked)?;
    let is_silent =
        looks_active(issue.category) && marked.notice.is_none() && active_on(tx.db, issue.id)?.is_empty();
    let reason = if is_silent { explain(tx.db, agent, &issue, ended)? } else { None };
    let needs_a_person = matches!(reason, Some((NoticeKind::Blocked, _)));
    if let Some((kind, text)) = reason {
        marked.notice = Some(Json::new(Notice { kind, text, task_id: Some(ended.id) }));
    }
    let marked = issues::save(tx, agent, &issue, marked)?;
    if needs_a_person { inbox::stranded(tx, agent, &marked) } else { Ok(()) }
}

fn explain(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    ended: &RunRow,
) -> Result<Option<(NoticeKind, String)>> {
    let Some(agent) = wake::responsible(db, actor, issue)? else { return Ok(None) };
    let name = &agent.name;
    Ok(Some(if let Some(obstacle) = stranded::obstacle(db, actor, &agent)? {
        (NoticeKind::Blocked, obstacle)
    } else if ended.purpose != Purpose::Lead || !ended.has(issue) {
        (NoticeKind::Stopped, format!("{name} is not running; comment or run it when you are ready"))
    } else if issues::stages::are_under_way(db, actor, issue.id)? {
        (NoticeKind::Waiting, format!("{name} is waiting for sub-issues"))
    } else if asked_people(db, actor, issue, ended)? {
        (NoticeKind::Waiting, format!("{name} is waiting for the people that it asked; a comment wakes it"))
    } else {
        (
            NoticeKind::Blocked,
            format!("{name} ended its turn without delegating or finishing; a comment wakes it"),
        )
    }))
}

fn asked_people(db: &mut Db, actor: &Actor, issue: &IssueRow, run: &RunRow) -> Result<bool> {
    if run.statement.as_deref() == Some(&Statement::Delegated) {
        return Ok(true);
    }
    let said = comments::last_from(db, issue, run.id)?.unwrap_or_default();
    let first = crate::mentions::Mentions::read(db, actor, &said)?.members().next();
    first.map_or(Ok(false), |person| workspaces::is_member(db, actor, person))
}
