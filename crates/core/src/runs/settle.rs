//! The one way that a run ends, and the bookkeeping that follows.

use muster_api::{Action, CommentType, Failure, Notice, RunStatus};

use super::conversation::Conversation;
use super::effects::{self, Situation, Statement};
use super::{RunRow, errand, proving, standstill, steering, triggers, wake};
use crate::comments::{self, Draft};
use crate::issues::{self, IssueRow};
use crate::store::{Json, Signal};
use crate::{Actor, Result, Tx, agents, inbox, input, machines, runtimes, tokens};

#[derive(Debug)]
pub(crate) enum Ending {
    Completed { summary: String },
    Failed(Failure),
    Cancelled,
}

/// Ends an active run. `actor` is whoever ended it: Muster, or the person who cancelled.
pub(crate) fn settle(tx: &mut Tx, actor: &Actor, mut run: RunRow, ending: Ending) -> Result<()> {
    let agent = &actor.keeping_books_for(run.agent_id);
    let (result, action) = match ending {
        Ending::Completed { summary } => {
            (run.status, run.summary) = (RunStatus::Completed, Some(summary));
            let changed_something = run.work.as_ref().is_some_and(|work| !work.is_empty());
            let stated =
                run.statement.clone().map(|statement| effects::Result::Stated(statement.into_inner()));
            (stated.unwrap_or(effects::Result::Finished { changed_something }), Action::TaskCompleted)
        }
        Ending::Failed(failure) => {
            let result = effects::Result::Failed(failure.message.clone());
            (run.status, run.failure) = (RunStatus::Failed, Some(Json::new(failure)));
            (result, Action::TaskFailed)
        }
        Ending::Cancelled => {
            run.status = RunStatus::Cancelled;
            (effects::Result::Cancelled, Action::TaskCancelled)
        }
    };
    run.completed_at = Some(tx.now);
    run.save(tx, if action == Action::TaskCancelled { actor } else { agent }, action)?;
    release(tx, actor, &run)?;

    let Some(issue) = run.issue_id else { return errand::ended(tx, agent, &run) };
    let mut issue = issues::load(tx.db, actor, issue)?;
    if action == Action::TaskFailed {
        inbox::run_failed(tx, agent, &issue, run.id)?;
    }
    if let Some(summary) = &run.summary {
        deliver(tx, agent, &run, &issue, summary)?;
        // Whom it mentioned may have changed the issue's notice.
        issue = issues::load(tx.db, actor, issue.id)?;
    }
    if triggers::follow_up(tx, agent, &issue, run.agent_id)? || proving::catch_up(tx, agent, &run, &issue)? {
        return Ok(());
    }
    let effects = effects::on_end(situation(&run, &issue), result);
    let mut settled = issue.clone();
    if let Some(status) = effects.status {
        settled.move_to(status);
    }
    if let Some((kind, text)) = effects.notice {
        settled.notice =
            Some(Json::new(Notice { kind, text: input::clip(&text, 500), task_id: Some(run.id) }));
    }
    proving::conclude(tx, agent, &run, &issue, settled)?;
    standstill::account_for(tx, agent, issue.id, &run)
}

pub(super) fn situation(run: &RunRow, issue: &IssueRow) -> Situation {
    Situation {
        purpose: run.purpose,
        status: issue.category,
        assigned: run.has(issue),
        untouched: run.moves_issue,
    }
}

/// Ends the run's token, and offers its slot to whatever waits for the machine or the agent.
pub(super) fn release(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    tokens::revoke_held_by(tx, run.id)?;
    steering::close(tx, actor, run)?;
    run.nudge_machine(tx);
    let agent = agents::load(tx.db, actor, run.agent_id)?;
    if agent.placement.on_requesters_runtime {
        machines::nudge_all(tx, actor)?;
    } else if agent.runtime_id != run.runtime_id {
        let home = runtimes::load(tx.db, actor, agent.runtime_id)?.machine.id;
        tx.signal(Signal::Work(home));
    }
    Ok(())
}

/// A completed run has answered what it was given, and its final message is its comment.
fn deliver(tx: &mut Tx, agent: &Actor, run: &RunRow, issue: &IssueRow, summary: &str) -> Result<()> {
    triggers::delivered_by(tx, issue.id, run)?;
    // Upkeep may have ended with no word to the agent.
    if let Some(claim) = run.claim.as_ref().filter(|claim| !claim.terms.demands.is_upkeep) {
        Conversation::amend(tx, run, |conversation| conversation.told_seq = claim.told_seq)?;
    }
    let draft = |content: &str, kind| Draft {
        content: content.to_owned(),
        kind,
        parent: run.reason.comment,
        run: Some(run.id),
    };
    match run.statement.as_deref() {
        Some(Statement::Delegated | Statement::Finished { summed_up: true }) => {}
        Some(Statement::Planning) => {
            comments::questions::close(tx, agent, issue.id, run.agent_id, &[CommentType::Plan])?;
            let plan = if summary.is_empty() { "(The run ended without a plan.)" } else { summary };
            comments::post(tx, agent, issue, draft(plan, CommentType::Plan))?;
        }
        _ if summary.is_empty() => {}
        _ if comments::last_from(tx.db, issue, run.id)?.is_some_and(|last| last.trim() == summary) => {}
        _ => {
            let comment = comments::post(tx, agent, issue, draft(summary, CommentType::Comment))?;
            wake::after_summary(tx, agent, issue, run, &comment)?;
        }
    }
    Ok(())
}
