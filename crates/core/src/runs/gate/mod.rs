//! The one place that decides whether a queued run may start.

mod decision;

use std::collections::{HashMap, HashSet};

use muster_api::{
    AgentId, AutopilotId, DaemonId, IssueId, MachineId, ProjectId, Purpose, Resource, ResourceRef, RunId,
    Timestamp, UserId, Wait,
};

use self::decision::{Facts, Load, admit};
use super::candidates::Candidate;
use super::checkouts::Directories;
use super::placement::{self, Fleet, Seeker, Start};
use super::{Leased, Occupancy, chain, leases};
use crate::agents::{self, AgentRow};
use crate::machines::{self, MachineRow};
use crate::runtimes::{self, Placed};
use crate::{Actor, Db, Result, autopilots, budgets, holds, issues, repositories};

/// Why work that the agent is given now would wait.
fn forecast(agent: &AgentRow, placed: &Placed, occupancy: &Occupancy) -> Option<Wait> {
    admit(&Facts::of(agent, placed, occupancy)).err()
}

/// As `forecast`, over all the runtimes that could take `requester`'s work, with the one that would.
pub(crate) fn outlook<'a>(
    agent: &AgentRow,
    all: &'a [Placed],
    requester: UserId,
    occupancy: &Occupancy,
) -> (Option<&'a Placed>, Option<Wait>) {
    let options = placement::options(agent, all, requester).into_iter();
    let forecasts = options.map(|placed| (Some(placed), forecast(agent, placed, occupancy)));
    let best =
        forecasts.min_by_key(|(placed, wait)| (wait.is_some(), !placed.is_some_and(Placed::is_online)));
    best.unwrap_or_else(|| (None, Some(placement::no_own_runtime(agent, all))))
}

/// One query, where the whole gate takes a dozen to find that a busy machine gets nothing.
pub(super) fn has_room(db: &mut Db, machine: &MachineRow) -> Result<bool> {
    Ok(!Load::of(machine, &Occupancy::only(db, machine.id)?).is_full())
}

/// Gathers the facts once for some of a workspace's runs, and only those that bear on them.
pub(super) struct Gate {
    occupancy: Occupancy,
    /// The leased runs that are among `autopilots`.
    jobs: Vec<Leased>,
    pub directories: Directories,
    chain_limit: i32,
    blockers: HashMap<IssueId, String>,
    budgets: budgets::Holds,
    /// Whose firing each run with no issue is.
    autopilots: HashMap<RunId, AutopilotId>,
    resources: HashMap<ProjectId, Vec<Resource>>,
    machine_names: HashMap<DaemonId, String>,
    agents: HashMap<AgentId, AgentRow>,
    fleet: Fleet,
}

impl Gate {
    pub fn load(db: &mut Db, actor: &Actor, wanted: &[Candidate]) -> Result<Self> {
        let agents = agents::by_id(db, actor, wanted.iter().map(|run| run.agent).collect())?;
        let roaming = wanted.iter().filter(|run| agents[&run.agent].roams());
        let fleet = Fleet::load(db, actor, &agents, &Vec::from_iter(roaming.filter_map(Candidate::subject)))?;
        let projects: HashSet<_> = wanted.iter().filter_map(|run| run.project).collect();
        let mut resources =
            if projects.is_empty() { HashMap::new() } else { repositories::by_project(db, actor)? };
        resources.retain(|project, _| projects.contains(project));
        let linked = || resources.values().flatten().map(|it| &it.resource_ref);
        let is_in_fleet = |home| fleet.runtimes.iter().any(|placed| placed.machine.daemon_id == home);
        let homes = if linked().filter_map(|it| it.daemon_id).all(is_in_fleet) {
            fleet.runtimes.iter().map(|placed| placed.machine.clone()).collect()
        } else {
            machines::all(db, actor)?
        };
        let (mut autopilots, mut jobs) = (HashMap::new(), Vec::new());
        if wanted.iter().any(|run| run.issue.is_none() && run.purpose != Purpose::Chat) {
            (autopilots, jobs) = (autopilots::firing::of_jobs(db, actor)?, leases::all(db, actor)?);
            jobs.retain(|lease| autopilots.contains_key(&lease.run));
        }
        Ok(Self {
            occupancy: Occupancy::load(db, agents.keys().copied().collect(), &fleet.runtimes)?,
            directories: Directories::load(db, actor, linked())?,
            chain_limit: chain::limit(db, actor)?,
            blockers: issues::blockers::open_among(
                db,
                actor,
                wanted.iter().filter_map(|run| run.issue).collect(),
            )?,
            budgets: budgets::Holds::load(
                db,
                actor,
                &Vec::from_iter(wanted.iter().map(|run| (run.agent, run.issue))),
            )?,
            machine_names: homes.into_iter().map(|row| (row.daemon_id, row.name)).collect(),
            jobs,
            autopilots,
            resources,
            agents,
            fleet,
        })
    }

    /// Where the run would start now, if the machine that is `asking` for work gets first pick.
    pub fn admit(&self, run: &Candidate, asking: Option<MachineId>) -> Result<Start<'_>, Wait> {
        let seeker = Seeker {
            id: run.id,
            agent: self.agent(run.agent),
            requested_by: run.requested_by,
            subject: run.subject(),
            is_fresh: run.course.is_fresh,
            has_waited: Timestamp::now().since(run.course.queued_at(run.created_at)),
        };
        self.fleet.choose(&seeker, asking, |placed| self.admit_on(run, placed))
    }

    fn admit_on(&self, run: &Candidate, placed: &Placed) -> Result<(), Wait> {
        let agent = self.agent(run.agent);
        let repository_home = self.repository(run.project).and_then(|repository| repository.daemon_id);
        admit(&Facts {
            requester_may_run: agent.may_be_run_by(run.requested_by),
            over_budget: self.budgets.on(run.agent, run.issue),
            chain_past: (run.chain_depth > self.chain_limit).then_some(self.chain_limit),
            blockers: run
                .issue
                .filter(|_| matches!(run.purpose, Purpose::Own | Purpose::Lead))
                .and_then(|issue| self.blockers.get(&issue).map(String::as_str)),
            repository_elsewhere: repository_home
                .filter(|home| *home != placed.machine.daemon_id)
                .map(|home| self.machine_names.get(&home).map_or("another machine", String::as_str)),
            account_held: holds::keeping_back(placed, agent, Some(run.id)),
            retry_at: run.course.retry_at.filter(|time| *time > Timestamp::now()),
            directory_in_use: self
                .repository(run.project)
                .and_then(|it| self.directories.in_use(placed.machine.id, it)),
            behind_firing: self.autopilots.get(&run.id).is_some_and(|autopilot| {
                self.jobs.iter().any(|lease| {
                    (lease.agent, lease.machine) == (run.agent, placed.machine.id)
                        && self.autopilots.get(&lease.run) == Some(autopilot)
                })
            }),
            ..Facts::of(agent, placed, &self.occupancy)
        })
    }

    /// Counts a run that was just let through against the next ones.
    pub fn started(&mut self, lease: Leased) {
        self.occupancy.add(&lease);
        self.jobs.extend(self.autopilots.contains_key(&lease.run).then_some(lease));
    }

    pub fn is_full(&self, machine: &MachineRow) -> bool {
        Load::of(machine, &self.occupancy).is_full()
    }

    /// No run of the agent's would be admitted on the machine, whatever it is about.
    pub fn is_shut(&self, agent: AgentId, machine: &MachineRow) -> bool {
        let Some(agent) = self.agents.get(&agent) else { return false };
        let options = placement::options(agent, &self.fleet.runtimes, machine.owner_id);
        let mut here = options.into_iter().filter(|placed| placed.machine.id == machine.id);
        self.budgets.on(agent.id, None).is_some()
            || here.all(|placed| forecast(agent, placed, &self.occupancy).is_some())
    }

    /// After a hold has changed.
    pub fn reload_runtimes(&mut self, db: &mut Db, actor: &Actor) -> Result<()> {
        self.fleet.runtimes = runtimes::all(db, actor)?;
        Ok(())
    }

    /// One of the agents that the gate was loaded for.
    pub fn agent(&self, id: AgentId) -> &AgentRow {
        &self.agents[&id]
    }

    /// What a run on one of the project's issues checks out.
    pub fn repository(&self, project: Option<ProjectId>) -> Option<&ResourceRef> {
        Some(&self.resources(project).first()?.resource_ref)
    }

    pub fn resources(&self, project: Option<ProjectId>) -> &[Resource] {
        project.and_then(|project| self.resources.get(&project)).map_or(&[], Vec::as_slice)
    }
}
