//! Where an agent may run, beside its own runtime.

use diesel::prelude::*;
use muster_api::{AgentSettings, RuntimeId};
use serde::{Deserialize, Serialize};

use super::AgentRow;
use super::edit::require_usable;
use crate::runtimes::Placed;
use crate::store::Json;
use crate::store::schema::agents;
use crate::{Actor, Db, Error, Result, Tx, holds, input, runtimes};

const MAX_OTHERS: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Placement {
    pub others: Vec<RuntimeId>,
    pub on_requesters_runtime: bool,
}

impl AgentRow {
    /// Whether its runs may go anywhere but to its own runtime.
    pub fn roams(&self) -> bool {
        *self.placement != Placement::default()
    }
}

/// Call it once the agent's own runtime has been set.
pub(super) fn apply(
    db: &mut Db,
    actor: &Actor,
    agent: &mut AgentRow,
    settings: &AgentSettings,
) -> Result<()> {
    let wanted = settings.other_runtime_ids.as_ref().unwrap_or(&agent.placement.others);
    input::within("the number of other_runtime_ids", wanted.len(), 0..=MAX_OTHERS)?;
    let mut placement = Placement {
        others: Vec::new(),
        on_requesters_runtime: settings
            .on_requesters_runtime
            .unwrap_or(agent.placement.on_requesters_runtime),
    };
    for &id in wanted {
        if id != agent.runtime_id && !placement.others.contains(&id) {
            placement.others.push(id);
        }
    }
    // Its secrets would follow it to the other machines.
    if placement != *agent.placement && actor.person() != Some(agent.owner_id) {
        return Err(Error::forbidden("only an agent's owner decides where it runs"));
    }
    for &id in &placement.others {
        if !agent.placement.others.contains(&id) {
            require_usable(db, actor, "other_runtime_ids", id)?;
        }
        let (own, other) = (runtimes::load(db, actor, agent.runtime_id)?, runtimes::load(db, actor, id)?);
        if own.runtime.provider != other.runtime.provider {
            let (own, other) = (own.runtime.name, other.runtime.name);
            return Err(Error::invalid(format_args!(
                "other_runtime_ids: {other} is not the same CLI as {own}"
            ))
            .hint("An agent's model and arguments hold for one CLI. Change or clear --other-runtime."));
        }
    }
    agent.placement = Json::new(placement);
    Ok(())
}

/// Strikes runtimes that are gone from every agent's list. Where one was an agent's own, the next takes its place.
pub(crate) fn forget_runtimes(tx: &mut Tx, actor: &Actor, gone: &[Placed]) -> Result<()> {
    gone.iter().try_for_each(|placed| holds::forget(tx, actor, placed))?;
    let is_gone = |id: &RuntimeId| gone.iter().any(|placed| placed.runtime.id == *id);
    let rows: Vec<AgentRow> = agents::table.filter(agents::workspace_id.eq(actor.workspace())).load(tx.db)?;
    for mut agent in rows {
        let mut placement = (*agent.placement).clone();
        placement.others.retain(|id| !is_gone(id));
        if is_gone(&agent.runtime_id) && !placement.others.is_empty() {
            agent.runtime_id = placement.others.remove(0);
        }
        if placement != *agent.placement {
            agent.placement = Json::new(placement);
            agent.save(tx, actor)?;
        }
    }
    Ok(())
}
