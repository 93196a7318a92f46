//! Which of an agent's runtimes a run goes to.
//!
//! A run stays with its conversation, busy as that machine may be. With none, or when that machine
//! cannot take it for long, it goes to whichever asks for work first, if its branch can follow.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use diesel::prelude::*;
use muster_api::daemon::SILENCE_LIMIT;
use muster_api::{AgentId, AnyId, IssueId, MachineId, RunId, RuntimeId, UserId, Wait, WaitReason, Work};

use super::{Course, Site};
use crate::agents::AgentRow;
use crate::runtimes::{self, Placed};
use crate::store::Json;
use crate::store::schema::runs;
use crate::{Actor, Db, Result};

/// The runtimes that may take the agent's run for `requester`.
pub(super) fn options<'a>(agent: &AgentRow, all: &'a [Placed], requester: UserId) -> Vec<&'a Placed> {
    let find = |id: &RuntimeId| all.iter().find(|placed| placed.runtime.id == *id);
    let own = find(&agent.runtime_id);
    if agent.placement.on_requesters_runtime {
        let key = own.map(|own| &own.runtime.key);
        let is_theirs = |placed: &&Placed| placed.machine.owner_id == requester && !placed.is_gone();
        return all.iter().filter(is_theirs).filter(|placed| Some(&placed.runtime.key) == key).collect();
    }
    own.into_iter().chain(agent.placement.others.iter().filter_map(find)).collect()
}

/// The machines that may want a new run of the agent's, if there can be several.
pub(super) fn bidders(
    db: &mut Db,
    actor: &Actor,
    agent: &AgentRow,
    requester: UserId,
) -> Result<Vec<MachineId>> {
    let all = if agent.roams() { within_reach(db, actor, [agent], [])? } else { Vec::new() };
    Ok(options(agent, &all, requester).iter().map(|placed| placed.machine.id).collect())
}

/// Every runtime that [`options`] could give for these agents, and `more`.
fn within_reach<'a>(
    db: &mut Db,
    actor: &Actor,
    agents: impl IntoIterator<Item = &'a AgentRow>,
    more: impl IntoIterator<Item = RuntimeId>,
) -> Result<Vec<Placed>> {
    let mut ids = HashSet::from_iter(more);
    for agent in agents {
        if agent.placement.on_requesters_runtime {
            return runtimes::all(db, actor);
        }
        ids.extend(agent.placement.others.iter().copied().chain([agent.runtime_id]));
    }
    runtimes::many(db, actor, ids)
}

/// What an agent's earlier attempts on an issue or a chat have left, and where.
#[derive(Debug, Clone, Copy)]
struct Foothold {
    runtime: RuntimeId,
    branch: Branch,
    /// The last attempt never got to hand over its work.
    was_cut_off: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Branch {
    /// There is none, or it has no commits.
    Nothing,
    Pushed,
    /// The machine can pass it on while it is online.
    On(MachineId),
    /// No other machine can get it.
    Stuck,
}

/// An earlier run, or the earlier attempts of a queued one.
#[derive(Queryable)]
struct Visit {
    issue: Option<IssueId>,
    errand: Option<AnyId>,
    agent: AgentId,
    site: Json<Site>,
    work: Option<Json<Work>>,
    course: Json<Course>,
}

impl Visit {
    fn leaves(&self, before: Option<Foothold>) -> Option<Foothold> {
        let Some(runtime) = self.course.started_on else { return before };
        let earlier = before.map_or(Branch::Nothing, |before| before.branch);
        let branch = match self.work.as_deref() {
            _ if self.site.branch.is_none() => earlier,
            None if earlier == Branch::Nothing => Branch::Stuck,
            None => earlier,
            Some(work) if work.commit == work.base_commit => Branch::Nothing,
            Some(work) if work.published => Branch::Pushed,
            // Only an issue's branches are passed on.
            Some(work) => work.machine_id.filter(|_| self.issue.is_some()).map_or(Branch::Stuck, Branch::On),
        };
        Some(Foothold { runtime, branch, was_cut_off: self.work.is_none() && self.site.branch.is_some() })
    }
}

/// A queued run, as far as its place depends on it.
pub(super) struct Seeker<'a> {
    pub id: RunId,
    pub agent: &'a AgentRow,
    pub requested_by: UserId,
    /// Its issue or its chat.
    pub subject: Option<AnyId>,
    pub is_fresh: bool,
    pub has_waited: Duration,
}

pub(super) struct Start<'a> {
    pub placed: &'a Placed,
    /// Why it leaves its conversation's machine, and what it goes on from.
    pub moved: Option<String>,
}

/// The runtimes that bear on some queued runs, and where their conversations are.
pub(super) struct Fleet {
    pub runtimes: Vec<Placed>,
    footholds: HashMap<(AnyId, AgentId), Foothold>,
}

impl Fleet {
    /// `subjects` are the issues and chats of the queued runs whose agents have several runtimes.
    pub fn load(
        db: &mut Db,
        actor: &Actor,
        agents: &HashMap<AgentId, AgentRow>,
        subjects: &[AnyId],
    ) -> Result<Self> {
        let mut footholds = HashMap::<_, Foothold>::new();
        for subjects in subjects.chunks(1_000) {
            let visits: Vec<Visit> = runs::table
                .filter(runs::issue_id.eq_any(subjects).or(runs::errand_id.eq_any(subjects)))
                .filter(runs::dispatched_at.is_not_null())
                .order(runs::seq)
                .select((
                    runs::issue_id,
                    runs::errand_id,
                    runs::agent_id,
                    runs::site,
                    runs::work,
                    runs::course,
                ))
                .load(db)?;
            for visit in visits {
                let Some(subject) = subject(visit.issue, visit.errand) else { continue };
                let key = (subject, visit.agent);
                footholds.extend(visit.leaves(footholds.get(&key).copied()).map(|foothold| (key, foothold)));
            }
        }
        let mut runtimes = within_reach(db, actor, agents.values(), footholds.values().map(|it| it.runtime))?;
        let is_unknown = |machine| runtimes.iter().all(|placed| placed.machine.id != machine);
        if footholds.values().any(|it| matches!(it.branch, Branch::On(machine) if is_unknown(machine))) {
            runtimes = runtimes::all(db, actor)?;
        }
        Ok(Self { runtimes, footholds })
    }

    /// Of runtimes that would do equally well, one on the `asking` machine is chosen.
    pub fn choose<'a>(
        &'a self,
        run: &Seeker,
        asking: Option<MachineId>,
        admit: impl Fn(&Placed) -> Result<(), Wait>,
    ) -> Result<Start<'a>, Wait> {
        let mut options = options(run.agent, &self.runtimes, run.requested_by);
        options.sort_by_key(|placed| Some(placed.machine.id) != asking);
        let foothold = run.subject.and_then(|subject| self.footholds.get(&(subject, run.agent.id)));
        let home =
            foothold.and_then(|foothold| self.runtimes.iter().find(|it| it.runtime.id == foothold.runtime));
        let Some((foothold, home)) = foothold.zip(home).filter(|_| run.agent.roams()) else {
            return self.first_of(run, &options, &admit).map(|placed| Start { placed, moved: None });
        };

        let machine = &home.machine.name;
        let obstacle = match options.iter().position(|placed| placed.runtime.id == foothold.runtime) {
            None => None,
            Some(at) => match admit(options.remove(at)) {
                Ok(()) => return Ok(Start { placed: home, moved: None }),
                Err(wait) if options.is_empty() || !lasts(wait.reason, home, run.has_waited) => {
                    return Err(wait);
                }
                Err(wait) => Some(wait),
            },
        };
        let elsewhere = self.first_of(run, &options, &admit);
        let why = obstacle.as_ref().map_or(format!("It last ran on {machine}"), |wait| wait.text.clone());
        let placed = match (elsewhere, obstacle) {
            (Ok(placed), _) => placed,
            (Err(wait), Some(obstacle)) if !is_brief(wait.reason) => return Err(obstacle),
            (Err(wait), _) => return Err(wait),
        };
        let is_reachable = |machine| {
            machine == placed.machine.id
                || self.runtimes.iter().any(|other| other.machine.id == machine && other.machine.is_online())
        };
        let goes_on = match foothold.branch {
            Branch::Nothing => "",
            Branch::Pushed => ", and goes on from the pushed branch",
            Branch::On(machine) if is_reachable(machine) => ", and goes on from its branch",
            _ if run.is_fresh || home.machine.removed => ", and its branch starts again from the base",
            _ => {
                let text = format!(
                    "{why}. Its work was never pushed and cannot be had from there; to start without it on {}, \
                     run `muster issue rerun-task {} --fresh`",
                    placed.machine.name, run.id
                );
                return Err(Wait { reason: WaitReason::BranchElsewhere, text });
            }
        };
        let mut moved =
            format!("{why}. The run moved to {} with a new conversation{goes_on}.", placed.machine.name);
        if foothold.was_cut_off {
            moved += &format!(" What its last attempt had not handed over stays on {machine}.");
        }
        Ok(Start { placed, moved: Some(moved) })
    }

    /// Otherwise the wait that will be over soonest.
    fn first_of<'a>(
        &self,
        run: &Seeker,
        options: &[&'a Placed],
        admit: &impl Fn(&Placed) -> Result<(), Wait>,
    ) -> Result<&'a Placed, Wait> {
        let mut waits = Vec::new();
        for placed in options {
            match admit(placed) {
                Ok(()) => return Ok(placed),
                Err(wait) => waits.push(wait),
            }
        }
        let soonest = waits.into_iter().min_by_key(|wait| !is_brief(wait.reason));
        Err(soonest.unwrap_or_else(|| no_own_runtime(run.agent, &self.runtimes)))
    }
}

pub(super) fn subject(issue: Option<IssueId>, errand: Option<AnyId>) -> Option<AnyId> {
    issue.map(AnyId::from).or(errand)
}

pub(super) fn no_own_runtime(agent: &AgentRow, all: &[Placed]) -> Wait {
    let own = all.iter().find(|placed| placed.runtime.id == agent.runtime_id);
    let text = format!(
        "{} runs on the computer of whoever asks, and they have none with {}; `muster daemon start` connects one",
        agent.name,
        own.map_or("its CLI", |own| &own.runtime.name)
    );
    Wait { reason: WaitReason::NoOwnRuntime, text }
}

fn is_brief(reason: WaitReason) -> bool {
    matches!(reason, WaitReason::AgentBusy | WaitReason::MachineBusy | WaitReason::Retrying)
}

/// Whether it is worth a conversation. A daemon that restarts, or a link that drops, is soon back.
fn lasts(reason: WaitReason, home: &Placed, has_waited: Duration) -> bool {
    match reason {
        WaitReason::MachineOffline => home.machine.silence() >= SILENCE_LIMIT,
        WaitReason::MachineHeld => has_waited >= SILENCE_LIMIT,
        other => !is_brief(other),
    }
}
