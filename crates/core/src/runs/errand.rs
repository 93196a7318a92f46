//! Runs that have no issue: a chat's turn, or the firing of an autopilot that only runs.

use diesel::prelude::*;
use muster_api::daemon::{Access, Resume, Subject};
use muster_api::{
    ChatId, FiringId, Priority, ProjectId, Purpose, Run, RunId, RunKind, RunStatus, RuntimeId, UserId,
};

use super::claim::Briefing;
use super::gate::Gate;
use super::prompt::paragraph;
use super::{Ending, Origin, Reason, RunRow, chain, checkouts, load, queries, settle};
use crate::agents::AgentRow;
use crate::error::Found;
use crate::store::Json;
use crate::store::schema::{messages, runs};
use crate::{Actor, Db, Error, Result, Tx, autopilots, chats, projects, workspaces};

/// Someone is waiting for the reply, but an urgent issue still goes first.
const CHAT_PRIORITY: Priority = Priority::High;

/// What a run with no issue is asked.
pub(crate) struct Errand {
    pub subject: Subject,
    pub title: String,
    /// What the agent is there for, in the same words every time.
    pub role: String,
    pub prompt: String,
    pub resume: Option<Resume>,
    /// Without one, the project's repository is only there to read.
    pub branch: Option<String>,
}

/// Where a CLI's conversation was had. It cannot be resumed anywhere else.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Venue {
    runtime: RuntimeId,
    repository_url: Option<String>,
}

/// A chat's turn that has ended.
pub(crate) struct Turn<'a> {
    pub chat: ChatId,
    pub run: RunId,
    pub ending: Ending,
    /// Its prompt held every message up to this event.
    pub told_seq: Option<i64>,
    pub session: Option<(&'a str, Venue)>,
}

/// The run of an autopilot that only runs.
pub(crate) struct Job<'a> {
    pub firing: FiringId,
    pub title: &'a str,
    pub priority: Priority,
    pub project: Option<ProjectId>,
    pub origin: Origin,
}

/// It gets one attempt: what it did before failing may not be safe to do twice.
pub(crate) fn queue_job(tx: &mut Tx, actor: &Actor, agent: &AgentRow, job: &Job) -> Result<RunId> {
    let blank = RunRow::queued(tx, actor, agent, job.origin.person)?;
    let (chain_id, chain_depth) = chain::next_link(tx.db, job.origin.run)?.unwrap_or((blank.id, 0));
    let run = RunRow {
        errand_id: Some(job.firing.into()),
        project_id: job.project,
        kind: RunKind::Autopilot,
        priority: job.priority.rank(),
        max_attempts: 1,
        chain_id,
        chain_depth,
        reason: Json::new(Reason {
            summary: job.title.to_owned(),
            caused_by: job.origin.run,
            ..Reason::default()
        }),
        ..blank
    };
    Ok(run.insert(tx, actor)?.id)
}

/// Whether the loop breaker holds the run.
pub(crate) fn is_past_limit(db: &mut Db, actor: &Actor, run: RunId) -> Result<bool> {
    Ok(load(db, actor, run)?.chain_depth > chain::limit(db, actor)?)
}

pub(crate) fn queue_turn(
    tx: &mut Tx,
    actor: &Actor,
    chat: ChatId,
    agent: &AgentRow,
    person: UserId,
    project_id: Option<ProjectId>,
) -> Result<RunId> {
    let run = RunRow {
        errand_id: Some(chat.into()),
        project_id,
        kind: RunKind::Chat,
        purpose: Purpose::Chat,
        priority: CHAT_PRIORITY.rank(),
        reason: Json::new(Reason { summary: "Chat".to_owned(), ..Reason::default() }),
        ..RunRow::queued(tx, actor, agent, person)?
    };
    Ok(run.insert(tx, actor)?.id)
}

/// The turns in progress in these chats.
pub(crate) fn active_turns(db: &mut Db, actor: &Actor, chats: &[ChatId]) -> Result<Vec<Run>> {
    let rows =
        runs::table.filter(runs::errand_id.eq_any(chats).and(runs::completed_at.is_null())).load(db)?;
    queries::views(db, actor, rows)
}

pub(crate) fn stop_turn(tx: &mut Tx, actor: &Actor, chat: ChatId) -> Result<()> {
    let active = runs::table.filter(runs::errand_id.eq(chat).and(runs::completed_at.is_null()));
    active.first(tx.db).optional()?.map_or(Ok(()), |run| settle(tx, actor, run, Ending::Cancelled))
}

/// Erases what a chat's turns said and did. What they spent still counts.
pub(crate) fn erase_turns(tx: &mut Tx, chat: ChatId) -> Result<()> {
    for mut run in runs::table.filter(runs::errand_id.eq(chat)).load::<RunRow>(tx.db)? {
        diesel::delete(messages::table.filter(messages::run_id.eq(run.id))).execute(tx.db)?;
        (run.summary, run.failure, run.work) = (None, None, None);
        run.change_course(|course| course.setbacks.clear());
        // A turn that is still stopping has more to report, and an attempt that is over is not heard.
        run.dispatched_at = None;
        diesel::update(runs::table.find(run.id)).set(&run).execute(tx.db)?;
    }
    Ok(())
}

/// The chat that a run is a turn of.
pub(crate) fn chat_of(db: &mut Db, run: RunId) -> Result<Option<ChatId>> {
    Ok(runs::table.find(run).get_result::<RunRow>(db).or_not_found("run")?.chat())
}

pub(super) fn briefing(tx: &mut Tx, actor: &Actor, gate: &Gate, run: &RunRow) -> Result<Briefing> {
    let agent = gate.agent(run.agent_id);
    let project = run.project_id.map(|id| projects::find(tx.db, actor, id)).transpose()?.flatten();
    let repository = gate.repository(run.project_id);
    let venue = Venue {
        runtime: run.runtime_id,
        repository_url: repository.map(|repository| repository.url.clone()),
    };
    let Errand { subject, title, role, prompt, resume, branch } = match (run.chat(), run.firing()) {
        (Some(chat), _) => chats::turns::errand(tx, actor, chat, run.id, &venue)?,
        (_, Some(firing)) => autopilots::firing::errand(tx.db, actor, firing)?,
        (None, None) => return Err(Error::internal("a run needs an issue, a chat or a firing")),
    };
    // Plans and path limits are enforced through an issue, so without one such an agent only reads.
    let is_restricted = agent.read_only || agent.requires_plan_approval || !agent.allowed_paths.is_empty();
    let branch = branch.filter(|_| !is_restricted);
    let other_repositories = checkouts::others(tx.db, actor, gate, run, project.as_ref(), None)?;
    let checkout = project.as_ref().zip(repository).map(|code| {
        let access = if branch.is_some() { Access::Write } else { Access::ReadOnly { commit: None } };
        checkouts::fresh(code, branch.unwrap_or_default(), access)
    });
    let place = if checkout.is_none() && !is_restricted {
        "This directory is yours."
    } else {
        checkouts::describe(checkout.as_ref(), is_restricted)
    };
    let mut instructions = format!("You are {}, {role} {place} More: `muster --help`.", agent.name);
    paragraph(&mut instructions, &workspaces::load(tx.db, actor)?.context);
    paragraph(&mut instructions, &agent.instructions);
    if let Some(project) = &project {
        let description = project.description.as_deref().unwrap_or_default();
        paragraph(&mut instructions, &format!("## Project {}\n{description}", project.title));
    }
    Ok(Briefing {
        subject,
        title,
        model: None,
        instructions,
        prompt,
        resume,
        checkout,
        is_read_only: is_restricted,
        other_repositories,
    })
}

/// Tells a chat that its turn is over.
pub(super) fn ended(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    let Some(chat) = run.chat() else { return Ok(()) };
    let ending = match (run.status, &run.failure) {
        (RunStatus::Completed, _) => Ending::Completed { summary: run.summary.clone().unwrap_or_default() },
        (RunStatus::Failed, Some(failure)) => Ending::Failed((**failure).clone()),
        _ => Ending::Cancelled,
    };
    let claim = run.claim.as_deref();
    let venue =
        claim.map(|claim| Venue { runtime: run.runtime_id, repository_url: claim.repository_url.clone() });
    let session = run.site.session_id.as_deref().zip(venue);
    let turn = Turn { chat, run: run.id, ending, told_seq: claim.map(|claim| claim.told_seq), session };
    chats::turns::ended(tx, actor, turn)
}
