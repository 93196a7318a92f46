//! What people, and runs themselves, do to a run.

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::{
    Action, Ask, Comment, CommentId, CommentType, IssueId, Run, RunId, RunStatement, RunStatus,
    StatusCategory,
};

use super::effects::Statement;
use super::triggers::{self, Cause, Trigger};
use super::{Ending, Origin, Reason, RunRow, active_for, active_on, get, load, placement, settle};
use crate::agents::AgentRow;
use crate::comments::{self, CommentRow, Draft};
use crate::store::Json;
use crate::store::schema::{self, runs};
use crate::{Actor, Error, Result, Tx, input, issues, machines, runtimes};

/// Cancelling a run that has ended is not an error.
pub fn cancel(tx: &mut Tx, actor: &Actor, id: RunId) -> Result<Run> {
    actor.require_person()?;
    let run = load(tx.db, actor, id)?;
    if run.status.is_active() {
        settle(tx, actor, run, Ending::Cancelled)?;
    }
    get(tx.db, actor, id)
}

/// Runs the assignee again, with its files and conversation. If it is at work, that is the run.
pub fn rerun(tx: &mut Tx, actor: &Actor, issue: &str) -> Result<Run> {
    actor.require_person()?;
    let mut issue = issues::resolve(tx.db, actor, issue)?;
    let agent = super::wake::responsible(tx.db, actor, &issue)?.ok_or_else(|| {
        let key = actor.issue_key(issue.number);
        Error::invalid(format_args!("{key} is not assigned to an agent"))
            .hint(format_args!("Assign it with `muster issue assign {key} --to NAME`."))
    })?;
    agent.require_runnable_by(tx.db, actor)?;
    if let Some(run) = active_for(tx.db, issue.id, agent.id)?.filter(|run| run.status.is_leased()) {
        return get(tx.db, actor, run.id);
    }
    if issue.category == StatusCategory::Backlog {
        let mut started = issue.clone();
        started.move_to(StatusCategory::Todo);
        issue = issues::save(tx, actor, &issue, started)?;
    }
    let (run, _) = triggers::fire(tx, actor, issue, &agent, Trigger::new(Cause::Rerun, Origin::of(actor)?))?;
    super::retry(tx, actor, run, muster_api::RetryRun::default())
}

/// The issue waits for an answer once the calling run ends.
pub fn ask(tx: &mut Tx, actor: &Actor, question: Ask) -> Result<Comment> {
    let mut comment = state(tx, actor, question.text, CommentType::Question, Statement::Asked)?;
    comments::questions::offer(tx, &mut comment, &question.options)?;
    Ok(comment.into())
}

/// The issue becomes `blocked` once the calling run ends.
pub fn declare_blocked(tx: &mut Tx, actor: &Actor, reason: RunStatement) -> Result<Comment> {
    state(tx, actor, reason.text, CommentType::Blocker, Statement::Blocked).map(Into::into)
}

fn state(
    tx: &mut Tx,
    actor: &Actor,
    text: String,
    kind: CommentType,
    statement: fn(String) -> Statement,
) -> Result<CommentRow> {
    let calling =
        actor.run().ok_or_else(|| Error::forbidden("only an agent can say this, from inside its run"))?;
    let mut run = load(tx.db, actor, calling.id)?;
    let no_issue = || Error::invalid("this run has no issue").hint("Say it in your last message.");
    let issue = run.issue_id.ok_or_else(no_issue)?;
    if !run.status.is_leased() {
        return Err(crate::tokens::rejected());
    }
    let content = input::filled("text", text, input::BODY_CHARS)?;
    run.statement = Some(Json::new(statement(input::clip(content.trim(), 500))));
    run.save(tx, actor, Action::Updated)?;
    let issue = issues::load(tx.db, actor, issue)?;
    let draft = Draft { content, kind, parent: run.reason.comment, run: Some(run.id) };
    comments::post(tx, actor, &issue, draft)
}

pub(crate) fn cancel_where(tx: &mut Tx, actor: &Actor, doomed: impl FnMut(&RunRow) -> bool) -> Result<()> {
    let active: Vec<RunRow> = runs::table
        .filter(runs::workspace_id.eq(actor.workspace()).and(runs::status.eq_any(RunStatus::ACTIVE)))
        .load(tx.db)?;
    active.into_iter().filter(doomed).try_for_each(|run| settle(tx, actor, run, Ending::Cancelled))
}

/// Cancels an issue's runs so that none follows them.
pub(crate) fn cancel_on(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<()> {
    super::lead::stop_waiting(tx, issue, None)?;
    for run in active_on(tx.db, issue)? {
        triggers::shelve(tx, issue, run.agent_id)?;
        settle(tx, actor, run, Ending::Cancelled)?;
    }
    Ok(())
}

/// Deletes all that is kept of an issue's runs, which have ended.
pub(crate) fn forget_issue(tx: &mut Tx, issue: IssueId) -> Result<()> {
    use schema::{conversations, messages, run_usage, triggers};
    let own = runs::table.filter(runs::issue_id.eq(issue));
    diesel::delete(messages::table.filter(messages::run_id.eq_any(own.select(runs::id)))).execute(tx.db)?;
    diesel::delete(run_usage::table.filter(run_usage::run_id.eq_any(own.select(runs::id)))).execute(tx.db)?;
    diesel::delete(triggers::table.filter(triggers::issue_id.eq(issue))).execute(tx.db)?;
    diesel::delete(conversations::table.filter(conversations::issue_id.eq(issue))).execute(tx.db)?;
    diesel::delete(own).execute(tx.db)?;
    Ok(())
}

/// Runs go wherever their agent now runs, and may now pass the gate.
pub(crate) fn follow_agent(tx: &mut Tx, actor: &Actor, agent: &AgentRow) -> Result<()> {
    let machine = runtimes::load(tx.db, actor, agent.runtime_id)?.machine.id;
    machines::nudge_all(tx, actor)?;
    let active: Vec<RunRow> =
        runs::table.filter(runs::agent_id.eq(agent.id).and(runs::completed_at.is_null())).load(tx.db)?;
    for mut run in active {
        let bidders = placement::bidders(tx.db, actor, agent, run.requested_by)?;
        // One that has had an attempt goes on naming that attempt's machine until it is claimed.
        let is_left_behind = run.dispatched_at.is_none() && run.runtime_id != agent.runtime_id;
        if is_left_behind {
            (run.runtime_id, run.machine_id) = (agent.runtime_id, machine);
        }
        if is_left_behind || bidders != run.course.bidders {
            run.change_course(|course| course.bidders = bidders);
            run.save(tx, actor, Action::Updated)?;
        }
    }
    Ok(())
}

/// A deleted comment is owed to no one, and no run goes on quoting it.
pub(crate) fn forget_comments(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueId,
    gone: &HashSet<CommentId>,
) -> Result<()> {
    triggers::withdraw(tx, issue, gone)?;
    for mut run in super::queries::rows_of_issue(tx.db, issue)? {
        if run.reason.comment.is_some_and(|comment| gone.contains(&comment)) {
            run.reason =
                Json::new(Reason { summary: "A deleted comment".to_owned(), comment: None, ..*run.reason });
            run.save(tx, actor, Action::Updated)?;
        }
        if run.status == RunStatus::Queued && triggers::owed(tx.db, issue, run.agent_id)?.is_empty() {
            settle(tx, actor, run, Ending::Cancelled)?;
        }
    }
    Ok(())
}
