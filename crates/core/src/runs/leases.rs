//! The runs that daemons hold.

use std::collections::{HashMap, HashSet};

use diesel::dsl::count_star;
use diesel::prelude::*;
use muster_api::daemon::Lease;
use muster_api::{AgentId, MachineId, RunId, RunStatus};

use crate::runtimes::Placed;
use crate::store::schema::runs;
use crate::{Actor, Db, Result};

const COLUMNS: (runs::id, runs::attempt, runs::agent_id, runs::machine_id) =
    (runs::id, runs::attempt, runs::agent_id, runs::machine_id);

#[derive(Debug, Clone, Copy, Queryable)]
pub(crate) struct Leased {
    pub run: RunId,
    pub attempt: i32,
    pub agent: AgentId,
    pub machine: MachineId,
}

impl Leased {
    pub fn lease(&self) -> Lease {
        Lease { run_id: self.run, attempt: self.attempt }
    }
}

pub(crate) fn all(db: &mut Db, actor: &Actor) -> Result<Vec<Leased>> {
    Ok(runs::table
        .filter(runs::workspace_id.eq(actor.workspace()))
        .filter(is_leased())
        .select(COLUMNS)
        .load(db)?)
}

pub(crate) fn on(db: &mut Db, machine: MachineId) -> Result<Vec<Leased>> {
    Ok(runs::table.filter(runs::machine_id.eq(machine)).filter(is_leased()).select(COLUMNS).load(db)?)
}

/// The first condition lets the indexes of active runs serve.
#[diesel::dsl::auto_type]
pub(crate) fn is_leased() -> _ {
    let dispatched: RunStatus = RunStatus::Dispatched;
    let running: RunStatus = RunStatus::Running;
    runs::completed_at.is_null().and(runs::status.eq(dispatched).or(runs::status.eq(running)))
}

/// How many slots of some agents and machines are taken.
pub(crate) struct Occupancy {
    agents: HashMap<AgentId, i64>,
    machines: HashMap<MachineId, i64>,
}

impl Occupancy {
    pub fn load(db: &mut Db, agents: Vec<AgentId>, runtimes: &[Placed]) -> Result<Self> {
        let machines: HashSet<_> = runtimes.iter().map(|placed| placed.machine.id).collect();
        let agents = runs::table
            .filter(runs::agent_id.eq_any(agents))
            .filter(is_leased())
            .group_by(runs::agent_id)
            .select((runs::agent_id, count_star()))
            .load::<(AgentId, i64)>(db)?;
        let machines = runs::table
            .filter(runs::machine_id.eq_any(machines))
            .filter(is_leased())
            .group_by(runs::machine_id)
            .select((runs::machine_id, count_star()))
            .load::<(MachineId, i64)>(db)?;
        Ok(Self { agents: agents.into_iter().collect(), machines: machines.into_iter().collect() })
    }

    /// Knows of no other machine, and of no agent.
    pub fn only(db: &mut Db, machine: MachineId) -> Result<Self> {
        let leased = runs::table.filter(runs::machine_id.eq(machine)).filter(is_leased()).count();
        Ok(Self { agents: HashMap::new(), machines: HashMap::from([(machine, leased.get_result(db)?)]) })
    }

    pub fn of_agent(&self, agent: AgentId) -> usize {
        self.agents.get(&agent).map_or(0, |count| *count as usize)
    }

    pub fn of_machine(&self, machine: MachineId) -> usize {
        self.machines.get(&machine).map_or(0, |count| *count as usize)
    }

    pub fn add(&mut self, lease: &Leased) {
        *self.agents.entry(lease.agent).or_default() += 1;
        *self.machines.entry(lease.machine).or_default() += 1;
    }
}
