//! Who is woken by what people and agents do to an issue. Agents never start by themselves.

use muster_api::{
    Action, ActorType, AgentId, Notice, NoticeKind, Purpose, RunStatus, SquadId, StatusCategory,
};

use super::effects::{is_parked, looks_active};
use super::triggers::{self, Cause, Trigger};
use super::{Ending, Origin, active_on, settle, stranded};
use crate::comments::CommentRow;
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::{Actor, Db, Result, Tx, agents, input};

/// An edit, as far as it matters to the issue's agent.
#[derive(Debug, Clone, Copy)]
struct Edit {
    reassigned: bool,
    from: StatusCategory,
    to: StatusCategory,
    has_active_run: bool,
}

fn cause_of(edit: Edit) -> Option<Cause> {
    if is_parked(edit.to) {
        None
    } else if edit.reassigned {
        Some(Cause::Assigned)
    } else if edit.from == edit.to || edit.has_active_run {
        None
    } else if edit.from == StatusCategory::Backlog {
        Some(Cause::Assigned)
    } else {
        looks_active(edit.to).then_some(Cause::Reopened)
    }
}

/// The agent that has the issue.
pub(crate) fn responsible(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<Option<agents::AgentRow>> {
    issue.assigned_agent().map(|agent| agents::load(db, actor, agent)).transpose()
}

/// What the agent runs for, if it has the issue.
pub(super) fn duty(
    _: &mut Db,
    _: &Actor,
    issue: &IssueRow,
    agent: AgentId,
) -> Result<Option<(Purpose, Option<SquadId>)>> {
    Ok((issue.assigned_agent() == Some(agent)).then_some((Purpose::Own, None)))
}

/// A person's comment goes to the assigned agent, unless its issue is still in the backlog.
pub(crate) fn after_comment(tx: &mut Tx, actor: &Actor, issue: IssueRow, comment: &CommentRow) -> Result<()> {
    let wakes = comment.author_type == ActorType::Member && issue.category != StatusCategory::Backlog;
    let Some(agent) = issue.assigned_agent().filter(|_| wakes) else { return Ok(()) };
    let agent = agents::load(tx.db, actor, agent)?;
    if agent.is_runnable_by(actor) {
        let excerpt = input::clip(comment.content.trim().lines().next().unwrap_or_default(), 200);
        let cause = Cause::Comment { id: comment.id, excerpt, personal: false };
        triggers::fire(tx, actor, issue, &agent, Trigger::new(cause, Origin::of(actor)?))?;
    }
    Ok(())
}

/// Brings an issue's runs in line with an edit that has been saved, and returns the issue as it now is.
pub(crate) fn after_edit(
    tx: &mut Tx,
    actor: &Actor,
    before: &IssueRow,
    issue: IssueRow,
    suppress: bool,
) -> Result<IssueRow> {
    let reassigned = before.assignee_id != issue.assignee_id;
    let steered = reassigned || before.status != issue.status;
    let concerns_agents = before.assigned_agent().or(issue.assigned_agent()).is_some();
    if !concerns_agents || !(steered || before.priority != issue.priority) {
        return Ok(issue);
    }

    let mut has_active_run = false;
    for mut run in active_on(tx.db, issue.id)? {
        let assigned = issue.assigned_agent() == Some(run.agent_id);
        let is_own = run.purpose == Purpose::Own;
        if reassigned && !assigned {
            triggers::relieve(tx, issue.id, run.agent_id)?;
        }
        if steered && is_own && run.status == RunStatus::Queued && (!assigned || is_parked(issue.category)) {
            settle(tx, actor, run, Ending::Cancelled)?;
            continue;
        }
        if steered && assigned && is_parked(issue.category) {
            triggers::shelve(tx, issue.id, run.agent_id)?;
        }
        has_active_run |= assigned;
        run.priority = issue.priority;
        // A run that has not started yet is still expected to take its issue out of `todo`.
        run.moves_issue &= !steered || (run.started_at.is_none() && assigned && looks_active(issue.category));
        run.save(tx, actor, Action::Updated)?;
    }

    let edit = Edit { reassigned, from: before.category, to: issue.category, has_active_run };
    let (Some(agent), Some(cause)) = (issue.assigned_agent(), cause_of(edit)) else { return Ok(issue) };
    let agent = agents::load(tx.db, actor, agent)?;
    let wakes_itself = actor.run().is_some_and(|run| (run.agent, run.issue) == (agent.id, Some(issue.id)));
    if !suppress && !wakes_itself && agent.is_runnable_by(actor) {
        return Ok(triggers::fire(tx, actor, issue, &agent, Trigger::new(cause, Origin::of(actor)?))?.1);
    }
    let mut waiting = issue.clone();
    if looks_active(issue.category) && !has_active_run {
        let (kind, text) = match stranded::obstacle(tx.db, actor, &agent)? {
            Some(text) => (NoticeKind::Blocked, text),
            None => (
                NoticeKind::NotStarted,
                format!("{} has not been started; comment or run it when you are ready", agent.name),
            ),
        };
        waiting.notice = Some(Json::new(Notice { kind, text, task_id: None }));
    }
    issues::save(tx, actor, &issue, waiting)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_edit_that_makes_an_issue_look_active_finds_it_a_run_and_parking_starts_none(
            from in select(StatusCategory::ALL),
            to in select(StatusCategory::ALL),
            (reassigned, has_active_run) in any::<(bool, bool)>(),
        ) {
            let woken = cause_of(Edit { reassigned, from, to, has_active_run }).is_some();
            if looks_active(to) && (reassigned || from != to) {
                prop_assert!(woken || has_active_run);
            }
            if is_parked(to) || (from == to && !reassigned) {
                prop_assert!(!woken);
            }
        }
    }
}
