//! The one way that a run ends, and the bookkeeping that follows.

use muster_api::{Action, CommentType, Failure, Notice, RunStatus};

use super::conversation::Conversation;
use super::effects::{self, Situation};
use super::{RunRow, chain, errand, proving, triggers};
use crate::comments::{self, Draft};
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::{Actor, Result, Tx, agents, inbox, input, machines, tokens};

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
    let issue = issues::load(tx.db, actor, issue)?;
    if action == Action::TaskFailed {
        inbox::run_failed(tx, agent, &issue, run.id)?;
    }
    if let Some(summary) = &run.summary {
        deliver(tx, agent, &run, &issue, summary)?;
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
    chain::mark_stop(tx.db, agent, &mut settled, &run)?;
    proving::conclude(tx, agent, &run, &issue, settled).map(drop)
}

pub(super) fn situation(run: &RunRow, issue: &IssueRow) -> Situation {
    Situation {
        purpose: run.purpose,
        status: issue.category,
        assigned: issue.assigned_agent() == Some(run.agent_id),
        untouched: run.moves_issue,
    }
}

/// Ends the run's token, and offers its slot to whatever waits for the machine or the agent.
pub(super) fn release(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    tokens::revoke_held_by(tx, run.id)?;
    run.nudge_machine(tx);
    let runtime = agents::load(tx.db, actor, run.agent_id)?.runtime_id;
    if runtime != run.runtime_id {
        machines::nudge_all(tx, actor)?;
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
    let just_posted = comments::last_from(tx.db, issue, run.id)?.is_some_and(|last| last.trim() == summary);
    if !summary.is_empty() && !just_posted {
        let draft = Draft {
            content: summary.to_owned(),
            kind: CommentType::Comment,
            parent: run.reason.comment,
            run: Some(run.id),
        };
        comments::post(tx, agent, issue, draft)?;
    }
    Ok(())
}
