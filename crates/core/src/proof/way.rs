//! The way to review. An agent's work gets there only with its checks clear, whoever moves the issue
//! on its behalf; a person can always overrule them.

use muster_api::{
    CheckState, CommentType, Demands, IssueId, Notice, NoticeKind, Purpose, RunId, StatusCategory,
};

use super::branch::BranchRow;
use super::standing::{self, Standing};
use super::{Terms, checks, reviewers, reviews, terms};
use crate::agents::AgentRow;
use crate::comments::{self, Draft};
use crate::issues::IssueRow;
use crate::runs::{self, Origin};
use crate::store::Json;
use crate::{Actor, Db, Error, Result, Tx, agents, input, issues};

/// A run that has just ended, with none to follow it.
pub(crate) struct Ended<'a> {
    pub id: RunId,
    pub agent: &'a AgentRow,
    pub purpose: Purpose,
    pub origin: Origin,
    /// It completed, without a question or a blocker.
    pub finished: bool,
    /// No one has set the status since it was claimed.
    pub untouched: bool,
    pub terms: &'a Terms,
}

/// Why the issue's work is not ready for review, as a sentence.
pub(crate) fn obstacle(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<Option<String>> {
    if issue.proof.is_none() { Ok(None) } else { Ok(Standing::load(db, actor, issue)?.obstacle()) }
}

/// Refuses an edit by which a run would get around the checks or the reviewers.
pub(crate) fn guard(db: &mut Db, actor: &Actor, before: &IssueRow, after: &IssueRow) -> Result<()> {
    if actor.run().is_none() {
        return Ok(());
    }
    if before.project_id != after.project_id {
        let is_guarded = !checks::rows(db, before.project_id, None)?.is_empty()
            || !reviewers::of_project(db, before.project_id)?.reviewers.is_empty();
        if is_guarded {
            return Err(Error::forbidden(
                "only a person takes an issue out of a project with checks or reviewers",
            )
            .hint("Ask for it with `muster ask`."));
        }
    }
    let is_handed_in = matches!(after.category, StatusCategory::InReview | StatusCategory::Done);
    if !is_handed_in || after.category == before.category {
        return Ok(());
    }
    let standing = Standing::load(db, actor, after)?;
    let mut obstacle = standing.obstacle();
    for agent in runs::at_work_on(db, after.id)? {
        let agent = agents::load(db, actor, agent)?;
        if !standing.checks.is_empty() || !agent.allowed_paths.is_empty() {
            obstacle = Some(format!("The work of {}'s run has not been checked yet", agent.name));
        }
    }
    obstacle.map_or(Ok(()), |obstacle| {
        let sentence = format!("{} waits for its checks. {obstacle}", actor.issue_key(after.number));
        Err(Error::conflict("checks_not_passed", sentence)
            .hint("End your turn: Muster runs the checks, and the issue goes to review once they pass."))
    })
}

/// Whether a check or a branch came while the run worked, so that its evidence is incomplete.
pub(crate) fn needs_upkeep(db: &mut Db, actor: &Actor, issue: &IssueRow, run: &Ended<'_>) -> Result<bool> {
    if !run.finished || issue.category.is_closed() || run.agent.read_only || !writes(run.purpose) {
        return Ok(false);
    }
    let standing = Standing::load(db, actor, issue)?;
    let own = standing.open_of(run.agent.id);
    let is_missing = |state| matches!(state, CheckState::Pending | CheckState::Stale);
    let mut merges = own.iter().filter_map(|branch| standing.combined_in(&branch.row.repository_url));
    let lacks_merge = standing.open().all(|branch| branch.state().is_clear())
        && merges.any(|combined| is_missing(combined.checks));
    let (then, now) = (&run.terms.demands, terms::demands(&standing, run.agent));
    let merged =
        |demands: &Demands| Vec::from_iter(demands.footings.values().flat_map(|it| it.others.clone()));
    let asks_the_same =
        (&then.checks, &then.allowed_paths, merged(then)) == (&now.checks, &now.allowed_paths, merged(&now));
    let lacks_own = own.iter().any(|branch| is_missing(branch.state()));
    Ok((lacks_own || lacks_merge) && !(then.is_upkeep && asks_the_same))
}

/// Saves what the end of a run does to its issue, unless that would have it in review unproven.
pub(crate) fn conclude(
    tx: &mut Tx,
    actor: &Actor,
    run: &Ended<'_>,
    before: &IssueRow,
    mut after: IssueRow,
) -> Result<IssueRow> {
    let standing = Standing::load(tx.db, actor, before)?;
    if run.purpose == Purpose::Review && run.finished && !after.category.is_closed() {
        reviews::note_silence(tx, actor, before, &standing, run)?;
    }
    let own = if writes(run.purpose) { standing.open_of(run.agent.id) } else { Vec::new() };
    let hands_in = after.category == StatusCategory::InReview && before.category != after.category;
    if (own.is_empty() && !hands_in) || after.category.is_closed() {
        return issues::save(tx, actor, before, after);
    }
    let Some(obstacle) = standing.obstacle() else {
        let issue = issues::save(tx, actor, before, after)?;
        if !run.finished {
            return Ok(issue);
        }
        let issue = release(tx, actor, issue)?;
        return reviewers::call(tx, actor, issue, run.origin);
    };

    let is_at_fault = own
        .iter()
        .any(|own| !own.state().is_clear() || standing.open().all(|branch| branch.state().is_clear()));
    let blocks = hands_in || (after.category == StatusCategory::InReview && is_at_fault && run.untouched);
    if blocks {
        after.move_to(StatusCategory::Blocked);
    }
    if blocks || (run.finished && is_at_fault) {
        // Below the agent's own summary, which may claim otherwise. It also tells the issue's people.
        let content =
            format!("{obstacle}. `muster issue proof {}` shows why.", actor.issue_key(after.number));
        let draft = Draft { content, kind: CommentType::Blocker, parent: None, run: Some(run.id) };
        comments::post(tx, actor, before, draft)?;
        if blocks || run.purpose == Purpose::Own {
            let text = input::clip(&obstacle, 500);
            after.notice = Some(Json::new(Notice { kind: NoticeKind::Blocked, text, task_id: Some(run.id) }));
        }
    }
    let issue = issues::save(tx, actor, before, after)?;
    if let Some(branch) = standing.open().next().filter(|_| blocks) {
        BranchRow { holds_issue: true, ..branch.row.clone() }.save(tx)?;
    }
    Ok(issue)
}

/// Sends an issue that was blocked for its checks on to review, if they no longer hold it.
pub(super) fn release(tx: &mut Tx, actor: &Actor, issue: IssueRow) -> Result<IssueRow> {
    if issue.category != StatusCategory::Blocked || !runs::at_work_on(tx.db, issue.id)?.is_empty() {
        return Ok(issue);
    }
    let standing = Standing::load(tx.db, actor, &issue)?;
    let was_held = standing.branches.iter().any(|branch| branch.row.holds_issue);
    if !was_held || standing.open().next().is_none() || standing.obstacle().is_some() {
        return Ok(issue);
    }
    let mut released = issue.clone();
    released.move_to(StatusCategory::InReview);
    released.notice = None;
    issues::save(tx, actor, &issue, released)
}

/// After a person has changed what the work is held to, which may have been all that blocked it.
pub(super) fn reconsider(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<()> {
    let issue = standing::refresh(tx, actor, issue)?;
    if issue.category == StatusCategory::Blocked {
        let issue = release(tx, actor, issue)?;
        reviewers::call(tx, actor, issue, Origin::of(actor)?)?;
    }
    Ok(())
}

fn writes(purpose: Purpose) -> bool {
    matches!(purpose, Purpose::Own | Purpose::Consult)
}
