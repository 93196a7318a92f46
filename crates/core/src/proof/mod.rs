//! What makes "in review" mean something: checks, the agent's paths, overlaps and reviews.
//!
//! An order carries [`Terms`], a daemon's last report brings evidence, and `standing` weighs it. An
//! issue has a summary once it has a branch, so issues without one cost nothing here.

mod branch;
pub mod checks;
pub mod chores;
pub mod diff;
mod intake;
pub mod merging;
mod overlaps;
pub mod patches;
pub(crate) mod paths;
pub mod reviewers;
pub mod reviews;
mod standing;
mod terms;
mod way;

use muster_api::{
    BranchProof, BranchQuery, BranchState, Check, IssueId, Proof, Run, StatusCategory, UpdateBranch,
    UpdateIssue,
};

pub(crate) use self::branch::is_merged;
pub(crate) use self::intake::{
    Left, follow_agent, follow_issue, follow_trash, merged_at_host, record, seen_at_host,
};
use self::standing::Standing;
pub(crate) use self::terms::Terms;
pub use self::terms::Upkeep;
pub(crate) use self::way::{Ended, conclude, guard, needs_upkeep, obstacle};
use crate::issues::IssueRow;
use crate::runs::{self, Cause, Origin, Trigger};
use crate::{Actor, Db, Error, Result, Tx, issues, machines};

pub fn get(db: &mut Db, actor: &Actor, issue: &str) -> Result<Proof> {
    let issue = issues::resolve(db, actor, issue)?;
    of_issue(db, actor, &issue)
}

pub(crate) fn of_issue(db: &mut Db, actor: &Actor, issue: &IssueRow) -> Result<Proof> {
    let standing = Standing::load(db, actor, issue)?;
    let rows = reviews::of_issue(db, issue.id)?;
    let (combined, reviews) = (standing.combined(), reviews::views(db, actor, &rows, &standing)?);
    let mut branches = Vec::new();
    for judged in standing.branches {
        let (checks, row) = (judged.state(), judged.row);
        let machine = machines::load(db, actor, row.machine_id)?;
        branches.push(BranchProof {
            overlaps: overlaps::of_branch(db, actor, row.id)?,
            last_reviewed_commit: reviews::last_commit(&rows, actor, &row),
            patch_stored: patches::is_stored(db, row.id)?,
            is_local: row.is_local(),
            can_merge: row.is_local() && actor.require_person().is_ok_and(|it| it == machine.owner_id),
            machine_online: machine.is_online(),
            machine_name: machine.name,
            name: row.name,
            agent_id: row.agent_id,
            agent_name: judged.agent.name,
            repository_url: row.repository_url,
            state: row.state,
            commit: row.head,
            base_commit: row.base_commit,
            foreign_commit: row.foreign_commit,
            files: row.files.into_inner(),
            file_count: row.file_count,
            checks,
            results: judged.reports,
            flags: row.flags.into_inner(),
            moved_at: row.moved_at,
        });
    }
    Ok(Proof {
        summary: issue.proof.as_deref().cloned(),
        checks: standing.checks.into_iter().map(Check::from).collect(),
        reviewers: reviewers::of_project(db, issue.project_id)?.reviewers,
        branches,
        combined,
        reviews,
    })
}

/// Queues a run that does the upkeep on a branch, and starts the agent only if it must.
pub fn send(tx: &mut Tx, actor: &Actor, issue: &str, query: &BranchQuery, upkeep: Upkeep) -> Result<Run> {
    let person = actor.require_person()?;
    let issue = issues::resolve(tx.db, actor, issue)?;
    require_open(actor, &issue)?;
    let standing = Standing::load(tx.db, actor, &issue)?;
    let branches = unmerged(&standing, query)?;
    let agent = &branches[0].agent;
    agent.require_runnable_by(tx.db, actor)?;
    if upkeep == Upkeep::Check && branches.iter().all(|branch| branch.reports.is_empty()) {
        return Err(Error::conflict("no_checks", "the issue has no checks to run")
            .hint("Add one with `muster project check add` or `muster issue check add`."));
    }
    let trigger = Trigger::new(Cause::Upkeep(upkeep), Origin::person(person));
    let (run, _) = runs::fire(tx, actor, issue, agent, trigger)?;
    runs::get(tx.db, actor, run)
}

pub fn update_branch(
    tx: &mut Tx,
    actor: &Actor,
    issue: &str,
    query: &BranchQuery,
    changes: &UpdateBranch,
) -> Result<Proof> {
    actor.require_person()?;
    let issue = issues::resolve(tx.db, actor, issue)?;
    let state = if changes.set_aside { BranchState::SetAside } else { BranchState::Open };
    for branch in unmerged(&Standing::load(tx.db, actor, &issue)?, query)? {
        branch::BranchRow { state, ..branch.row.clone() }.moved(tx, actor, !issue.category.is_closed())?;
    }
    let issue = standing::refresh(tx, actor, issue.id)?;
    let issue = way::release(tx, actor, issue)?;
    let issue = reviewers::call(tx, actor, issue, Origin::of(actor)?)?;
    of_issue(tx.db, actor, &issue)
}

/// At least one, and all of one agent: those in every repository, unless the query names one.
fn unmerged<'a>(standing: &'a Standing, query: &BranchQuery) -> Result<Vec<&'a standing::Judged>> {
    let chosen = standing.chosen(query.agent_id, query.repository.as_deref())?;
    let is_meant = |branch: &&standing::Judged| {
        let is_beside = query.repository.is_none() && branch.agent.id == chosen.agent.id;
        (is_beside || branch.row.id == chosen.row.id) && branch.row.state != BranchState::Merged
    };
    let branches: Vec<_> = standing.branches.iter().filter(is_meant).collect();
    if branches.is_empty() {
        return Err(Error::conflict("merged", format_args!("{} has been merged", chosen.row.name)));
    }
    Ok(branches)
}

/// Closes an issue that has no open branch, as the person would by hand, so that whatever waits for it
/// goes on. If more work is to come of it, says so instead.
fn close(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<Option<String>> {
    if !runs::at_work_on(tx.db, issue)?.is_empty() {
        return Ok(Some("The issue stays open, as an agent is still at work on it.".to_owned()));
    }
    if let Some(number) = crate::git_hosts::still_open(tx.db, issue)? {
        return Ok(Some(format!("The issue stays open, as pull request #{number} is.")));
    }
    let changes = UpdateIssue { status: Some(StatusCategory::Done.to_string()), ..UpdateIssue::default() };
    issues::update(tx, actor, &issue.to_string(), changes).map(|_| None)
}

fn require_open(actor: &Actor, issue: &IssueRow) -> Result<()> {
    if issue.category.is_closed() {
        let key = actor.issue_key(issue.number);
        return Err(Error::conflict("issue_closed", format_args!("{key} is closed")).hint("Reopen it first."));
    }
    Ok(())
}
