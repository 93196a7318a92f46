//! The one place that decides whether a queued run may start.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use muster_api::{
    AgentId, AnyId, AutopilotId, DaemonId, FailureReason, IssueId, MachineId, ProjectId, Purpose, Resource,
    ResourceRef, RunId, Timestamp, UserId, Wait, WaitReason,
};

use super::checkouts::Directories;
use super::placement::{self, Fleet, Seeker, Start};
use super::{Course, Leased, chain, leases};
use crate::agents::{self, AgentRow};
use crate::holds::{self, Held};
use crate::runtimes::{self, Placed};
use crate::store::Json;
use crate::{Actor, Db, Result, autopilots, budgets, machines, repositories};

/// Everything that the decision depends on.
#[derive(Debug, Clone)]
struct Facts<'a> {
    agent: &'a str,
    machine: &'a str,
    cli: &'a str,
    requester_may_run: bool,
    runtime_gone: bool,
    runtime_open_to_owner: bool,
    runs_on_requesters: bool,
    /// The workspace's limit, if the run's chain is past it.
    chain_past: Option<i32>,
    /// The keys of the open issues that the run's own has to wait for.
    blockers: Option<&'a str>,
    /// Which budget is used up.
    over_budget: Option<&'a str>,
    /// The other machine that has the repository.
    repository_elsewhere: Option<&'a str>,
    machine_online: bool,
    cli_installed: bool,
    hold: Option<&'a str>,
    /// The person's directory that it needs and another run has.
    directory_in_use: Option<&'a str>,
    /// Another firing of its autopilot has the directory that they share.
    behind_firing: bool,
    draining: bool,
    account_held: Option<&'a Held>,
    /// The end of its backoff, if that is still to come.
    retry_at: Option<Timestamp>,
    agent_load: Load,
    machine_load: Load,
}

impl<'a> Facts<'a> {
    /// For a run to which nothing particular applies.
    fn of(agent: &'a AgentRow, placed: &'a Placed, leases: &[Leased]) -> Self {
        let Placed { runtime, machine } = placed;
        let count = |counts: &dyn Fn(&Leased) -> bool| leases.iter().filter(|lease| counts(lease)).count();
        Self {
            agent: &agent.name,
            machine: &machine.name,
            cli: &runtime.name,
            requester_may_run: true,
            runtime_gone: placed.is_gone(),
            runtime_open_to_owner: placed.admits(agent),
            runs_on_requesters: agent.placement.on_requesters_runtime,
            chain_past: None,
            blockers: None,
            over_budget: None,
            repository_elsewhere: None,
            machine_online: machine.is_online(),
            cli_installed: runtime.installed,
            hold: machine.hold.as_deref(),
            directory_in_use: None,
            behind_firing: false,
            draining: machine.draining,
            account_held: holds::keeping_back(placed, agent, None),
            retry_at: None,
            agent_load: Load {
                running: count(&|lease| lease.agent == agent.id),
                limit: agent.max_concurrent,
            },
            machine_load: Load {
                running: count(&|lease| lease.machine == machine.id),
                limit: machine.max_concurrent,
            },
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Load {
    running: usize,
    limit: i32,
}

impl Load {
    fn is_full(self) -> bool {
        self.running as i32 >= self.limit
    }
}

/// What only a person can lift comes first, so that it is never hidden behind "busy".
fn admit(facts: &Facts) -> Result<(), Wait> {
    let Facts { agent, machine, cli, .. } = facts;
    let (reason, text) = if !facts.requester_may_run {
        (WaitReason::NoAccess, format!("The person who asked may no longer run {agent}"))
    } else if facts.runtime_gone {
        (
            WaitReason::RuntimeGone,
            format!("{cli} on {machine} has been removed; give {agent} another runtime"),
        )
    } else if !facts.runtime_open_to_owner && facts.runs_on_requesters {
        (
            WaitReason::NoOwnRuntime,
            format!(
                "{agent} runs on the computer of whoever asks, who can allow that with \
                 `muster runtime share \"{cli} ({machine})\" --own-requests`"
            ),
        )
    } else if !facts.runtime_open_to_owner {
        (WaitReason::NoAccess, format!("{cli} on {machine} is no longer shared with {agent}'s owner"))
    } else if let Some(limit) = facts.chain_past {
        (
            WaitReason::ChainLimit,
            format!("Agents have started {limit} runs with no act by a person, who can let them go on"),
        )
    } else if let Some(budget) = facts.over_budget {
        (WaitReason::OverBudget, budget.to_owned())
    } else if let Some(other) = facts.repository_elsewhere {
        (
            WaitReason::RepositoryElsewhere,
            format!("The repository is a folder on {other}, but {agent} runs on {machine}"),
        )
    } else if let Some(blockers) = facts.blockers {
        (WaitReason::Blocked, format!("Blocked by {blockers}"))
    } else if facts.draining {
        (WaitReason::MachineDraining, format!("{machine} is being drained"))
    } else if !facts.machine_online {
        (WaitReason::MachineOffline, format!("{machine} is offline"))
    } else if !facts.cli_installed {
        (WaitReason::CliMissing, format!("{cli} is no longer installed on {machine}"))
    } else if let Some(hold) = facts.hold {
        (WaitReason::MachineHeld, format!("{machine} is taking no runs: {hold}"))
    } else if let Some(held) = facts.account_held {
        let is_login = held.reason() == FailureReason::LoginRejected;
        (if is_login { WaitReason::LoginRejected } else { WaitReason::Quota }, held.sentence(cli, machine))
    } else if let Some(time) = facts.retry_at {
        let time = jiff::Timestamp::from(time).strftime("%H:%M:%S UTC");
        (WaitReason::Retrying, format!("Its last attempt ended early, and the next is due at {time}"))
    } else if let Some(path) = facts.directory_in_use {
        (WaitReason::LocalDirectory, format!("Another run is working in {path} on {machine}"))
    } else if facts.behind_firing {
        (WaitReason::AgentBusy, format!("{agent} is still carrying out an earlier firing of this autopilot"))
    } else if facts.agent_load.is_full() {
        (
            WaitReason::AgentBusy,
            format!("{agent} is busy, with a limit of {} at once", facts.agent_load.limit),
        )
    } else if facts.machine_load.is_full() {
        (
            WaitReason::MachineBusy,
            format!("{machine} is busy, with a limit of {} at once", facts.machine_load.limit),
        )
    } else {
        return Ok(());
    };
    Err(Wait { reason, text })
}

/// Why work that the agent is given now would wait.
fn forecast(agent: &AgentRow, placed: &Placed, leases: &[Leased]) -> Option<Wait> {
    admit(&Facts::of(agent, placed, leases)).err()
}

/// As `forecast`, over all the runtimes that could take `requester`'s work, with the one that would.
pub(crate) fn outlook<'a>(
    agent: &AgentRow,
    all: &'a [Placed],
    requester: UserId,
    leases: &[Leased],
) -> (Option<&'a Placed>, Option<Wait>) {
    let options = placement::options(agent, all, requester).into_iter();
    let forecasts = options.map(|placed| (Some(placed), forecast(agent, placed, leases)));
    let best =
        forecasts.min_by_key(|(placed, wait)| (wait.is_some(), !placed.is_some_and(Placed::is_online)));
    best.unwrap_or_else(|| (None, Some(placement::no_own_runtime(agent, all))))
}

/// What the gate needs to know of a queued run.
#[derive(Debug, Clone, diesel::Queryable)]
pub(super) struct Candidate {
    pub id: RunId,
    pub errand: Option<AnyId>,
    pub course: Json<Course>,
    pub created_at: Timestamp,
    pub agent: AgentId,
    pub requested_by: UserId,
    pub chain_depth: i32,
    pub purpose: Purpose,
    pub issue: Option<IssueId>,
    pub project: Option<ProjectId>,
}

impl Candidate {
    fn subject(&self) -> Option<AnyId> {
        placement::subject(self.issue, self.errand)
    }
}

/// Gathers the facts once, for any number of a workspace's runs.
pub(super) struct Gate {
    leases: Vec<Leased>,
    pub directories: Directories,
    chain_limit: i32,
    blockers: HashMap<IssueId, String>,
    budgets: budgets::Holds,
    /// Whose firing each run with no issue is.
    autopilots: HashMap<RunId, AutopilotId>,
    resources: HashMap<ProjectId, Vec<Resource>>,
    machine_names: HashMap<DaemonId, String>,
    agents: HashMap<AgentId, (AgentRow, Placed)>,
    fleet: Fleet,
}

impl Gate {
    pub fn load(db: &mut Db, actor: &Actor, wanted: &[Candidate]) -> Result<Self> {
        let mut agents = HashMap::new();
        for id in wanted.iter().map(|run| run.agent) {
            if let Entry::Vacant(slot) = agents.entry(id) {
                let agent = agents::load(db, actor, id)?;
                let placed = runtimes::load(db, actor, agent.runtime_id)?;
                slot.insert((agent, placed));
            }
        }
        let resources = repositories::by_project(db, actor)?;
        let roaming = wanted.iter().filter(|run| agents[&run.agent].0.roams());
        let has_firings = wanted.iter().any(|run| run.issue.is_none() && run.purpose != Purpose::Chat);
        Ok(Self {
            fleet: Fleet::load(db, actor, &Vec::from_iter(roaming.filter_map(Candidate::subject)))?,
            leases: leases(db, actor)?,
            directories: Directories::load(
                db,
                actor,
                resources.values().flatten().map(|it| &it.resource_ref),
            )?,
            chain_limit: chain::limit(db, actor)?,
            blockers: crate::issues::blockers::of_queued(db, actor)?,
            budgets: budgets::Holds::load(db, actor)?,
            autopilots: if has_firings { autopilots::firing::of_jobs(db, actor)? } else { HashMap::new() },
            resources,
            machine_names: machines::all(db, actor)?
                .into_iter()
                .map(|row| (row.daemon_id, row.name))
                .collect(),
            agents,
        })
    }

    /// Where the run would start now, if the machine that is `asking` for work gets first pick.
    pub fn admit(&self, run: &Candidate, asking: Option<MachineId>) -> Result<Start<'_>, Wait> {
        let seeker = Seeker {
            id: run.id,
            agent: &self.agent(run.agent).0,
            requested_by: run.requested_by,
            subject: run.subject(),
            is_fresh: run.course.is_fresh,
            has_waited: Timestamp::now().since(run.course.queued_at(run.created_at)),
        };
        self.fleet.choose(&seeker, asking, |placed| self.admit_on(run, placed))
    }

    fn admit_on(&self, run: &Candidate, placed: &Placed) -> Result<(), Wait> {
        let (agent, _) = self.agent(run.agent);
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
                self.leases.iter().any(|lease| {
                    (lease.agent, lease.machine) == (run.agent, placed.machine.id)
                        && self.autopilots.get(&lease.run) == Some(autopilot)
                })
            }),
            ..Facts::of(agent, placed, &self.leases)
        })
    }

    /// Counts a run that was just let through against the next ones.
    pub fn started(&mut self, lease: Leased) {
        self.leases.push(lease);
    }

    pub fn is_full(&self, machine: &machines::MachineRow) -> bool {
        let running = self.leases.iter().filter(|lease| lease.machine == machine.id).count();
        Load { running, limit: machine.max_concurrent }.is_full()
    }

    /// After a hold has changed.
    pub fn reload_runtimes(&mut self, db: &mut Db, actor: &Actor) -> Result<()> {
        self.fleet.runtimes = runtimes::all(db, actor)?;
        Ok(())
    }

    /// One of the agents that the gate was loaded for, with its own runtime. A run's may be another.
    pub fn agent(&self, id: AgentId) -> &(AgentRow, Placed) {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_run_starts_only_when_nothing_stands_in_its_way(
            obstacles in prop::array::uniform11(prop::bool::weighted(0.15)),
            (past_limit, blocked) in (prop::bool::weighted(0.15), prop::bool::weighted(0.15)),
            behind_firing in prop::bool::weighted(0.15),
            (agent_running, agent_limit, machine_running, machine_limit) in (0..4_usize, 1..5, 0..4_usize, 0..6),
        ) {
            let held = Held::sample();
            let facts = Facts {
                agent: "Builder",
                machine: "laptop",
                cli: "Codex",
                requester_may_run: !obstacles[0],
                runtime_gone: obstacles[6],
                over_budget: obstacles[10].then_some("Used up"),
                runtime_open_to_owner: !obstacles[1],
                chain_past: past_limit.then_some(12),
                blockers: blocked.then_some("A-1"),
                repository_elsewhere: obstacles[2].then_some("desktop"),
                machine_online: !obstacles[3],
                cli_installed: !obstacles[4],
                hold: obstacles[5].then_some("stopping"),
                directory_in_use: obstacles[10].then_some("/srv/shop"),
                behind_firing,
                runs_on_requesters: agent_limit == 1,
                draining: obstacles[7],
                account_held: obstacles[8].then_some(&held),
                retry_at: obstacles[9].then(Timestamp::now),
                agent_load: Load { running: agent_running, limit: agent_limit },
                machine_load: Load { running: machine_running, limit: machine_limit },
            };
            let needs_a_person = obstacles.contains(&true) || past_limit || blocked;
            let has_room =
                !behind_firing && (agent_running as i32) < agent_limit && (machine_running as i32) < machine_limit;
            match admit(&facts) {
                Ok(()) => prop_assert!(has_room && !needs_a_person),
                Err(Wait { reason: WaitReason::AgentBusy | WaitReason::MachineBusy, .. }) => {
                    prop_assert!(!has_room && !needs_a_person);
                }
                Err(_) => prop_assert!(needs_a_person),
            }
        }
    }
}
