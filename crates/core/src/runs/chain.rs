//! The runs that descend from one act of a person. They are counted, on whatever issues and however
//! they branch, and the gate holds those past the workspace's limit until a person lets them go on.

use diesel::prelude::*;
use muster_api::{Action, IssueId, Notice, NoticeKind, Run, RunId, RunStatus, SubjectType, UserId};

use super::{Reason, RunRow, active_on, get, load, many};
use crate::events::Change;
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::store::schema::runs;
use crate::{Actor, Db, Error, Result, Tx, agents, workspaces};

/// How many of a run's causes are listed.
const LONGEST: usize = 1_000;

/// Where a trigger comes from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin {
    /// Whose rights apply.
    pub person: UserId,
    /// The run that caused it, unless the person did.
    pub run: Option<RunId>,
}

impl Origin {
    pub fn of(actor: &Actor) -> Result<Self> {
        let person = actor.person().ok_or_else(|| Error::internal("a trigger needs a person"))?;
        Ok(Self { person, run: actor.run().map(|run| run.id) })
    }

    /// Starts a chain.
    pub fn person(person: UserId) -> Self {
        Self { person, run: None }
    }

    pub fn after(run: &RunRow) -> Self {
        Self { person: run.requested_by, run: Some(run.id) }
    }

    pub fn after_latest(db: &mut Db, issue: IssueId) -> Result<Option<Self>> {
        let latest = runs::table.filter(runs::issue_id.eq(issue)).order(runs::seq.desc()).first(db);
        Ok(latest.optional()?.as_ref().map(Self::after))
    }
}

/// The chain of a run that `cause` has caused, and its place in it.
pub(super) fn next_link(db: &mut Db, cause: Option<RunId>) -> Result<Option<(RunId, i32)>> {
    let Some(cause) = cause else { return Ok(None) };
    let Some(chain) = runs::table.find(cause).select(runs::chain_id).get_result(db).optional()? else {
        return Ok(None);
    };
    let links = runs::table.filter(runs::chain_id.eq(chain));
    let last: i32 = links.select(runs::chain_depth).order(runs::chain_depth.desc()).first(db)?;
    Ok(Some((chain, last + 1)))
}

pub(super) fn limit(db: &mut Db, actor: &Actor) -> Result<i32> {
    Ok(workspaces::load(db, actor)?.settings.chain_limit)
}

/// Has the issue say so if a run on it is held, and no longer if none is. `changed` is a run that
/// was just queued, joined, ended or let go.
pub(super) fn mark_stop(db: &mut Db, actor: &Actor, issue: &mut IssueRow, changed: &RunRow) -> Result<()> {
    let was_marked = issue.notice.take_if(|notice| notice.kind == NoticeKind::ChainStopped).is_some();
    if !was_marked && changed.chain_depth == 0 {
        return Ok(());
    }
    let limit = limit(db, actor)?;
    let held =
        active_on(db, issue.id)?.into_iter().filter(|run| is_held(run, limit)).min_by_key(|run| run.seq);
    if let Some(run) = held {
        let text = format!(
            "Agents have started {limit} runs with no act by a person. `muster issue continue {}` lets them go on.",
            actor.issue_key(issue.number)
        );
        issue.notice =
            Some(Json::new(Notice { kind: NoticeKind::ChainStopped, text, task_id: Some(run.id) }));
    }
    Ok(())
}

fn is_held(run: &RunRow, limit: i32) -> bool {
    run.status == RunStatus::Queued && run.chain_depth > limit
}

/// Starts the count of the run's chain again. It takes the right to run each agent that was held.
pub fn resume(tx: &mut Tx, actor: &Actor, id: RunId) -> Result<Run> {
    actor.require_person()?;
    let (chain, limit) = (load(tx.db, actor, id)?.chain_id, limit(tx.db, actor)?);
    let links = runs::table.filter(runs::chain_id.eq(chain));
    let mut held: Vec<RunRow> = links.filter(runs::completed_at.is_null()).load(tx.db)?;
    held.retain(|run| is_held(run, limit));
    if !held.is_empty() {
        diesel::update(links).set(runs::chain_depth.eq(0)).execute(tx.db)?;
    }
    for mut run in held {
        agents::load(tx.db, actor, run.agent_id)?.require_runnable_by(tx.db, actor)?;
        run.chain_depth = 0;
        if let Some(issue) = run.issue_id {
            Change::new(SubjectType::Issue, issue, Action::ChainContinued).record(tx, actor)?;
        }
        reconsider(tx, actor, &run)?;
    }
    get(tx.db, actor, id)
}

/// After the workspace's limit was changed.
pub(crate) fn follow_limit(tx: &mut Tx, actor: &Actor) -> Result<()> {
    let queued = runs::workspace_id.eq(actor.workspace()).and(runs::status.eq(RunStatus::Queued));
    let chained: Vec<RunRow> = runs::table.filter(queued).filter(runs::chain_depth.gt(0)).load(tx.db)?;
    chained.iter().try_for_each(|run| reconsider(tx, actor, run))
}

fn reconsider(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    run.change(Action::Updated).record(tx, actor)?;
    run.nudge_machine(tx);
    let Some(issue) = run.issue_id else { return Ok(()) };
    let issue = issues::load(tx.db, actor, issue)?;
    let mut marked = issue.clone();
    mark_stop(tx.db, actor, &mut marked, run)?;
    issues::save(tx, actor, &issue, marked).map(drop)
}

/// The run and those that led to it, from the one that a person started.
pub fn causes(db: &mut Db, actor: &Actor, id: RunId) -> Result<Vec<Run>> {
    let (mut ids, mut next) = (vec![id.into()], load(db, actor, id)?.reason.caused_by);
    while let Some(cause) = next.filter(|_| ids.len() < LONGEST) {
        ids.push(cause.into());
        let reason = runs::table.find(cause).select(runs::reason).get_result::<Json<Reason>>(db);
        next = reason.optional()?.and_then(|reason| reason.caused_by);
    }
    let mut found = many(db, actor, &ids)?;
    found.sort_by_cached_key(|run| std::cmp::Reverse(ids.iter().position(|id| *id == run.id.into())));
    Ok(found)
}
