//! Where runs meet `proof`: the terms at a claim, the evidence in a last report, and the end.

use muster_api::{AgentId, Evidence, IssueId, OtherWork, Purpose, ResourceRef, RunStatus, Work};

use super::effects::Statement;
use super::gate::Gate;
use super::triggers::TriggerRow;
use super::{Cause, Origin, RunRow, Trigger, active_for, active_on, fire, may_wake};
use crate::agents::AgentRow;
use crate::issues::IssueRow;
use crate::proof::{self, Ended, Left, Terms, Upkeep};
use crate::{Actor, Db, Result, Tx, agents, issues};

/// The agents whose active runs may change the issue's code.
pub(crate) fn at_work_on(db: &mut Db, issue: IssueId) -> Result<Vec<AgentId>> {
    let writes = |run: &RunRow| matches!(run.purpose, Purpose::Own | Purpose::Consult);
    Ok(active_on(db, issue)?.into_iter().filter(writes).map(|run| run.agent_id).collect())
}

/// Those of the agent's run on the issue, if a daemon holds one.
pub(crate) fn active_terms(db: &mut Db, issue: IssueId, agent: AgentId) -> Result<Option<Terms>> {
    let leased = active_for(db, issue, agent)?.filter(|run| run.status.is_leased());
    Ok(leased.and_then(|run| run.claim).map(|claim| claim.into_inner().terms))
}

pub(super) fn terms(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    worker: (&AgentRow, Purpose),
    repository: Option<&ResourceRef>,
    owed: &[TriggerRow],
) -> Result<Terms> {
    let upkeep =
        |trigger: &TriggerRow| if let Cause::Upkeep(upkeep) = *trigger.cause { Some(upkeep) } else { None };
    Terms::draw_up(db, actor, issue, worker, repository, &Vec::from_iter(owed.iter().map(upkeep)))
}

/// A firing that can change its project's code is held to the project's checks.
pub(super) fn terms_without_issue(db: &mut Db, gate: &Gate, run: &RunRow) -> Result<Terms> {
    if run.firing().is_none() || gate.repository(run.project_id).is_none() {
        return Ok(Terms::default());
    }
    Terms::of_project(db, run.project_id, gate.agent(run.agent_id))
}

/// Takes the evidence out of `work`, and records its branches. Without any, their checks have not run.
pub(super) fn take_in(tx: &mut Tx, actor: &Actor, run: &RunRow, work: &mut Work) -> Result<()> {
    let evidence = work.evidence.take().unwrap_or_else(|| Evidence::of(work.changed_files.clone()));
    let (Some(issue), Some(claim)) = (run.issue_id, &run.claim) else { return Ok(()) };
    let mut record = |repository_url: &str, branch: &str, head: &str, base_commit: Option<&str>, evidence| {
        let left = Left {
            issue,
            agent: run.agent_id,
            by_assignee: run.purpose == Purpose::Own,
            machine: run.machine_id,
            ended_at: run.completed_at,
            repository_url,
            branch,
            terms: &claim.terms,
            head,
            base_commit,
            evidence,
        };
        proof::record(tx, actor, left)
    };
    if let (Some(url), Some(branch), Some(head)) = (&claim.repository_url, &run.site.branch, &work.commit) {
        record(url, branch, head, work.base_commit.as_deref(), evidence)?;
    }
    for OtherWork { url, branch, commit, base_commit, evidence, .. } in &mut work.other_repositories {
        record(url, branch, commit, base_commit.as_deref(), evidence.take().unwrap_or_default())?;
    }
    Ok(())
}

/// Queues a run to complete the evidence, if it is incomplete.
pub(super) fn catch_up(tx: &mut Tx, actor: &Actor, run: &RunRow, issue: &IssueRow) -> Result<bool> {
    let Some(claim) = run.claim.as_ref().filter(|_| issue.proof.is_some()) else { return Ok(false) };
    let agent = agents::load(tx.db, actor, run.agent_id)?;
    let ended = ended(run, &agent, &claim.terms);
    let is_due =
        proof::needs_upkeep(tx.db, actor, issue, &ended)? && may_wake(tx.db, actor, &agent, ended.origin)?;
    if is_due {
        fire(tx, actor, issue.clone(), &agent, Trigger::new(Cause::Upkeep(Upkeep::CatchUp), ended.origin))?;
    }
    Ok(is_due)
}

/// Saves what the end of the run does to its issue, as far as the evidence allows.
pub(super) fn conclude(
    tx: &mut Tx,
    actor: &Actor,
    run: &RunRow,
    before: &IssueRow,
    after: IssueRow,
) -> Result<IssueRow> {
    let Some(claim) = run.claim.as_ref().filter(|_| before.proof.is_some()) else {
        return issues::save(tx, actor, before, after);
    };
    let agent = agents::load(tx.db, actor, run.agent_id)?;
    proof::conclude(tx, actor, &ended(run, &agent, &claim.terms), before, after)
}

fn ended<'a>(run: &RunRow, agent: &'a AgentRow, terms: &'a Terms) -> Ended<'a> {
    Ended {
        id: run.id,
        agent,
        purpose: run.purpose,
        origin: Origin::after(run),
        finished: run.status == RunStatus::Completed
            && matches!(run.statement.as_deref(), None | Some(Statement::Finished { .. })),
        untouched: run.moves_issue,
        terms,
    }
}
