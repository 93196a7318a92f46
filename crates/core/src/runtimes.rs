//! One agent CLI, or one script, on one machine.

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::daemon::RuntimeOffer;
use muster_api::{
    Action, AgentId, AgentQuery, LoginState, MachineId, ModelChoice, Presence, ProfileId, Runtime,
    RuntimeDeletion, RuntimeId, RuntimeMetadata, RuntimeMode, RuntimeVisibility, SubjectType, Timestamp,
    UpdateRuntime, UserId, WorkspaceId,
};

use crate::agents::AgentRow;
use crate::error::Found;
use crate::events::Change;
use crate::holds::{self, Held};
use crate::machines::MachineRow;
use crate::store::schema::{machines, runtimes};
use crate::store::{Json, Signal};
use crate::{Actor, Db, Error, Result, Tx, agents, input, runs};

const MAX_PER_MACHINE: usize = 200;
const MAX_MODELS: usize = 500;

#[derive(Debug, Clone, Queryable, Selectable, Insertable, AsChangeset)]
#[diesel(table_name = runtimes, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct RuntimeRow {
    pub id: RuntimeId,
    workspace_id: WorkspaceId,
    machine_id: MachineId,
    pub key: String,
    pub provider: String,
    pub name: String,
    custom_name: Option<String>,
    version: String,
    pub installed: bool,
    visibility: RuntimeVisibility,
    pub profile_id: Option<ProfileId>,
    login: LoginState,
    notice: Option<String>,
    pub holds: Json<Vec<Held>>,
    /// The row stays for its agents and runs.
    deleted: bool,
    created_at: Timestamp,
    updated_at: Timestamp,
    pub reserved_flags: Json<Vec<String>>,
    pub models: Json<Vec<ModelChoice>>,
}

/// A runtime with its machine.
#[derive(Debug, Clone, Queryable)]
pub(crate) struct Placed {
    pub runtime: RuntimeRow,
    pub machine: MachineRow,
}

impl Placed {
    pub fn is_online(&self) -> bool {
        self.runtime.installed && self.machine.is_online()
    }

    pub fn is_gone(&self) -> bool {
        self.runtime.deleted || self.machine.removed
    }

    /// Whether this person's agents may run here.
    pub fn is_open_to(&self, user: UserId) -> bool {
        self.machine.owner_id == user || self.runtime.visibility == RuntimeVisibility::Public
    }

    /// An agent that runs on its requester's runtime is only ever sent to one of that person's.
    pub fn admits(&self, agent: &AgentRow) -> bool {
        let takes_requests = self.runtime.visibility == RuntimeVisibility::OwnRequests;
        self.is_open_to(agent.owner_id) || (takes_requests && agent.placement.on_requesters_runtime)
    }
}

impl From<Placed> for Runtime {
    fn from(placed: Placed) -> Self {
        let status = if placed.is_online() { Presence::Online } else { Presence::Offline };
        let Placed { runtime, machine } = placed;
        Self {
            id: runtime.id,
            workspace_id: runtime.workspace_id,
            machine_id: machine.id,
            daemon_id: machine.daemon_id,
            name: format!("{} ({})", runtime.name, machine.name),
            custom_name: runtime.custom_name,
            provider: runtime.provider,
            key: runtime.key,
            runtime_mode: RuntimeMode::Local,
            status,
            device_info: machine.device_info,
            metadata: RuntimeMetadata { version: runtime.version, cli_version: machine.daemon_version },
            owner_id: machine.owner_id,
            visibility: runtime.visibility,
            profile_id: runtime.profile_id,
            models: runtime.models.into_inner(),
            login: runtime.login,
            notice: runtime.notice,
            holds: runtime
                .holds
                .into_inner()
                .into_iter()
                .filter_map(|held| held.shown(Timestamp::now()))
                .collect(),
            last_seen_at: machine.last_seen_at,
            created_at: runtime.created_at,
            updated_at: runtime.updated_at,
        }
    }
}

pub fn list(db: &mut Db, actor: &Actor) -> Result<Vec<Runtime>> {
    Ok(all(db, actor)?.into_iter().filter(|placed| !placed.is_gone()).map(Runtime::from).collect())
}

pub fn update(tx: &mut Tx, actor: &Actor, id: RuntimeId, changes: UpdateRuntime) -> Result<Runtime> {
    let person = actor.require_person()?;
    let Placed { runtime, machine } = managed(tx.db, actor, id)?;
    let this = runtimes::table.find(id);
    if let Some(visibility) = changes.visibility {
        if person != machine.owner_id {
            return Err(Error::forbidden("only a machine's owner may share its runtimes"));
        }
        diesel::update(this)
            .set((runtimes::visibility.eq(visibility), runtimes::updated_at.eq(tx.now)))
            .execute(tx.db)?;
        tx.signal(Signal::Work(machine.id));
        let change =
            Change::new(SubjectType::Runtime, id, Action::AccessChanged).with("visibility", visibility);
        change.with("name", format!("{} ({})", runtime.name, machine.name)).for_admins().record(tx, actor)?;
    }
    if changes.custom_name.is_some() {
        let name = input::optional_line("custom_name", changes.custom_name, input::NAME_CHARS)?;
        let whole_machine = changes.apply_to_machine.into_sql::<diesel::sql_types::Bool>();
        let named = runtimes::machine_id.eq(machine.id).and(runtimes::id.eq(id).or(whole_machine));
        diesel::update(runtimes::table.filter(named))
            .set((runtimes::custom_name.eq(name), runtimes::updated_at.eq(tx.now)))
            .execute(tx.db)?;
    }
    Change::new(SubjectType::Machine, machine.id, Action::Updated).record(tx, actor)?;
    Ok(load(tx.db, actor, id)?.into())
}

/// Lets a run try the runtime's held accounts now.
pub fn resume(tx: &mut Tx, actor: &Actor, id: RuntimeId) -> Result<Runtime> {
    let placed = managed(tx.db, actor, id)?;
    holds::cut_short(tx, actor, &placed)?;
    Ok(load(tx.db, actor, id)?.into())
}

/// `expected` must be the agents in use on it. They keep their settings, and wait for another runtime.
pub fn delete(tx: &mut Tx, actor: &Actor, id: RuntimeId, expected: &[AgentId]) -> Result<RuntimeDeletion> {
    let placed = managed(tx.db, actor, id)?;
    discard(tx, actor, &placed, expected)
}

pub(crate) fn discard(
    tx: &mut Tx,
    actor: &Actor,
    placed: &Placed,
    expected: &[AgentId],
) -> Result<RuntimeDeletion> {
    let id = placed.runtime.id;
    let mut users = agents::list(tx.db, actor, &AgentQuery::default())?;
    users.retain(|agent| agent.runtime_id == id && agent.other_runtime_ids.is_empty());
    if users.iter().any(|agent| !expected.contains(&agent.id)) {
        let names = users.iter().map(|agent| &*agent.name).collect::<Vec<_>>().join(", ");
        let sentence =
            format!("{} on {} is the runtime of {names}", placed.runtime.name, placed.machine.name);
        let mut error = Error::conflict("runtime_has_active_agents", sentence)
            .hint("Move or archive those agents, or use `muster runtime delete --cascade`.");
        error.body.active_agents = users;
        return Err(error);
    }
    let gone = (runtimes::deleted.eq(true), runtimes::installed.eq(false));
    diesel::update(runtimes::table.find(id)).set(gone).execute(tx.db)?;
    Change::new(SubjectType::Machine, placed.machine.id, Action::Updated).record(tx, actor)?;
    for agent in &users {
        Change::new(SubjectType::Agent, agent.id, Action::Updated).record(tx, actor)?;
    }
    let tasks_cancelled = runs::evict(tx, actor, std::slice::from_ref(placed))?;
    runs::flag_stranded(tx, actor)?;
    Ok(RuntimeDeletion {
        status: "ok".to_owned(),
        agents_unbound: users.len(),
        tasks_cancelled,
        autopilots_paused: 0,
    })
}

fn managed(db: &mut Db, actor: &Actor, id: RuntimeId) -> Result<Placed> {
    actor.require_person()?;
    let placed = Some(load(db, actor, id)?)
        .filter(|placed| !placed.is_gone())
        .ok_or_else(|| Error::not_found("runtime"))?;
    actor.require_owner_or_admin(placed.machine.owner_id, "change a runtime")?;
    Ok(placed)
}

/// Makes the machine's runtimes what it offers. One that is gone stays on record for its agents.
pub(crate) fn register<'a>(
    tx: &mut Tx,
    machine: &MachineRow,
    offers: impl Iterator<Item = &'a RuntimeOffer>,
) -> Result<Vec<RuntimeId>> {
    let own = runtimes::table.filter(runtimes::machine_id.eq(machine.id).and(runtimes::deleted.eq(false)));
    diesel::update(own).set(runtimes::installed.eq(false)).execute(tx.db)?;
    let mut ids = Vec::new();
    for offer in offers.take(MAX_PER_MACHINE) {
        let key = input::clip(&offer.key, 255);
        let known: Option<RuntimeRow> = own.filter(runtimes::key.eq(&key)).get_result(tx.db).optional()?;
        let offered = RuntimeRow {
            id: RuntimeId::random(),
            workspace_id: machine.workspace_id,
            machine_id: machine.id,
            key,
            provider: input::clip(&offer.provider, input::NAME_CHARS),
            name: input::clip(&offer.name, input::NAME_CHARS),
            custom_name: None,
            version: input::clip(&offer.version, input::NAME_CHARS),
            installed: true,
            visibility: RuntimeVisibility::Private,
            profile_id: offer.profile_id,
            login: offer.login,
            notice: offer.notice.as_deref().map(|notice| input::clip(notice, 2_000)),
            holds: Json::new(Vec::new()),
            deleted: false,
            created_at: tx.now,
            updated_at: tx.now,
            reserved_flags: Json::new(offer.reserved_flags.clone()),
            models: Json::new(offer.models.iter().take(MAX_MODELS).cloned().collect()),
        };
        if let Some(RuntimeRow { id, custom_name, visibility, holds, created_at, .. }) = known {
            let holds = Json::new(holds::after_offer(holds.into_inner()));
            let row = RuntimeRow { id, custom_name, visibility, holds, created_at, ..offered };
            diesel::update(runtimes::table.find(id)).set(&row).execute(tx.db)?;
            ids.push(id);
        } else {
            diesel::insert_into(runtimes::table).values(&offered).execute(tx.db)?;
            ids.push(offered.id);
        }
    }
    Ok(ids)
}

/// A runtime that is on record only, for agents and runs that come from elsewhere.
pub(crate) fn insert_deleted(tx: &mut Tx, machine: &MachineRow, id: RuntimeId) -> Result<()> {
    let row = RuntimeRow {
        id,
        workspace_id: machine.workspace_id,
        machine_id: machine.id,
        key: "imported".to_owned(),
        provider: "imported".to_owned(),
        name: "The runtime".to_owned(),
        custom_name: None,
        version: String::new(),
        installed: false,
        visibility: RuntimeVisibility::Private,
        profile_id: None,
        login: LoginState::default(),
        notice: None,
        holds: Json::new(Vec::new()),
        deleted: true,
        created_at: tx.now,
        updated_at: tx.now,
        reserved_flags: Json::new(Vec::new()),
        models: Json::new(Vec::new()),
    };
    diesel::insert_into(runtimes::table).values(&row).execute(tx.db)?;
    Ok(())
}

pub(crate) fn load(db: &mut Db, actor: &Actor, id: RuntimeId) -> Result<Placed> {
    runtimes::table
        .inner_join(machines::table.on(machines::id.eq(runtimes::machine_id)))
        .filter(runtimes::id.eq(id).and(runtimes::workspace_id.eq(actor.workspace())))
        .get_result(db)
        .or_not_found("runtime")
}

pub(crate) fn many(db: &mut Db, actor: &Actor, ids: HashSet<RuntimeId>) -> Result<Vec<Placed>> {
    let mut rows: Vec<Placed> = runtimes::table
        .inner_join(machines::table.on(machines::id.eq(runtimes::machine_id)))
        .filter(runtimes::id.eq_any(ids))
        .load(db)?;
    // Filtered here, as the planner would otherwise walk the workspace instead of the ids.
    rows.retain(|placed| placed.runtime.workspace_id == actor.workspace());
    Ok(rows)
}

pub(crate) fn all(db: &mut Db, actor: &Actor) -> Result<Vec<Placed>> {
    Ok(runtimes::table
        .inner_join(machines::table.on(machines::id.eq(runtimes::machine_id)))
        .filter(runtimes::workspace_id.eq(actor.workspace()))
        .order((runtimes::created_at, runtimes::key))
        .load(db)?)
}
