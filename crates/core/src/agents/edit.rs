use diesel::prelude::*;
use muster_api::{
    Action, ActorType, Agent, AgentId, AgentSettings, AgentVisibility, InvocationTarget, PermissionMode,
    RuntimeId, SubjectType, TargetType,
};

use super::{AgentRow, env, get, load};
use crate::events::Change;
use crate::input::{self, set};
use crate::store::Json;
use crate::store::schema::agents;
use crate::{Actor, Db, Error, Result, Tx, runs, runtimes, workspaces};

const DEFAULT_CONCURRENCY: i32 = 6;

pub fn create(tx: &mut Tx, actor: &Actor, mut settings: AgentSettings) -> Result<Agent> {
    let owner_id = actor.require_person()?;
    let required = |field| Error::invalid(format_args!("{field} is required"));
    settings.name.as_ref().ok_or_else(|| required("name"))?;
    let mut row = AgentRow {
        id: AgentId::random(),
        workspace_id: actor.workspace(),
        owner_id,
        runtime_id: settings.runtime_id.ok_or_else(|| required("runtime_id"))?,
        name: String::new(),
        name_key: String::new(),
        description: String::new(),
        model: String::new(),
        thinking_level: String::new(),
        max_concurrent: DEFAULT_CONCURRENCY,
        strict_sandbox: false,
        invocation_targets: Json::new(Vec::new()),
        sealed_env: None,
        env_key_count: 0,
        archived_at: None,
        archived_by: None,
        created_at: tx.now,
        updated_at: tx.now,
        instructions: String::new(),
    };
    require_usable(tx.db, actor, row.runtime_id)?;
    env::replace(tx.key, &mut row, std::mem::take(&mut settings.custom_env))?;
    apply(tx.db, actor, &mut row, settings)?;
    diesel::insert_into(agents::table).values(&row).execute(tx.db)?;
    Change::new(SubjectType::Agent, row.id, Action::Created).record(tx, actor)?;
    get(tx.db, actor, row.id)
}

/// Runs that have been claimed keep the settings that they were given.
pub fn update(tx: &mut Tx, actor: &Actor, id: AgentId, settings: AgentSettings) -> Result<Agent> {
    let mut row = managed(tx.db, actor, id)?;
    if !settings.custom_env.is_empty() {
        return Err(Error::invalid("custom_env is not changed here").hint("Use `muster agent env set`."));
    }
    apply(tx.db, actor, &mut row, settings)?;
    row.save(tx, actor)?;
    runs::follow_agent(tx, actor, &row)?;
    get(tx.db, actor, id)
}

pub fn archive(tx: &mut Tx, actor: &Actor, id: AgentId) -> Result<Agent> {
    let mut row = managed(tx.db, actor, id)?;
    if row.archived_at.is_none() {
        (row.archived_at, row.archived_by) = (Some(tx.now), actor.person());
        row.save(tx, actor)?;
        runs::cancel_where(tx, actor, |run| run.agent_id == id)?;
    }
    get(tx.db, actor, id)
}

pub fn restore(tx: &mut Tx, actor: &Actor, id: AgentId) -> Result<Agent> {
    let mut row = managed(tx.db, actor, id)?;
    (row.archived_at, row.archived_by) = (None, None);
    row.save(tx, actor)?;
    get(tx.db, actor, id)
}

/// An agent that the actor may change.
pub(super) fn managed(db: &mut Db, actor: &Actor, id: AgentId) -> Result<AgentRow> {
    actor.require_person()?;
    let row = load(db, actor, id)?;
    actor.require_owner_or_admin(row.owner_id, "manage an agent")?;
    Ok(row)
}

fn apply(db: &mut Db, actor: &Actor, row: &mut AgentRow, settings: AgentSettings) -> Result<()> {
    let is_owner = actor.person() == Some(row.owner_id);
    if let Some(targets) =
        targets(db, actor, &settings)?.filter(|targets| *targets != *row.invocation_targets)
    {
        if !is_owner {
            return Err(Error::forbidden("only an agent's owner decides who may run it"));
        }
        row.invocation_targets = Json::new(targets);
    }
    if let Some(runtime) = settings.runtime_id.filter(|runtime| *runtime != row.runtime_id) {
        // Its secrets would follow it to the other machine.
        if !is_owner {
            return Err(Error::forbidden("only an agent's owner moves it to another runtime"));
        }
        row.runtime_id = require_usable(db, actor, runtime)?;
    }
    if let Some(name) = settings.name {
        row.name = input::line("name", &name, input::NAME_CHARS)?;
        row.name_key = row.name.to_lowercase();
        let namesakes = agents::workspace_id.eq(row.workspace_id).and(agents::name_key.eq(&row.name_key));
        if agents::table.filter(namesakes.and(agents::id.ne(row.id))).count().get_result::<i64>(db)? > 0 {
            return Err(Error::conflict(
                "name_in_use",
                format_args!("an agent named {} already exists", row.name),
            ));
        }
    }
    set(&mut row.description, settings.description, |text| input::text("description", text, 255))?;
    set(&mut row.instructions, settings.instructions, |text| {
        input::text("instructions", text, input::BODY_CHARS)
    })?;
    set(&mut row.model, settings.model, |model| cli_option("model", model))?;
    set(&mut row.thinking_level, settings.thinking_level, |level| cli_option("thinking_level", level))?;
    set(&mut row.strict_sandbox, settings.strict_sandbox, Ok)?;
    set(&mut row.max_concurrent, settings.max_concurrent_tasks, |limit| {
        input::within("max_concurrent_tasks", limit, 1..=50)
    })
}

/// A value that ends up as an argument of the agent's CLI.
fn cli_option(field: &str, value: String) -> Result<String> {
    let value = input::optional_line(field, Some(value), 200)?.unwrap_or_default();
    if value.starts_with('-') {
        return Err(Error::invalid(format_args!("{field} must not start with a hyphen")));
    }
    Ok(value)
}

fn require_usable(db: &mut Db, actor: &Actor, id: RuntimeId) -> Result<RuntimeId> {
    let placed = runtimes::load(db, actor, id).map_err(|error| error.in_field("runtime_id"))?;
    if placed.machine.removed {
        return Err(Error::invalid("runtime_id: its machine has been removed"));
    }
    if !placed.is_open_to(actor.require_person()?) {
        return Err(Error::forbidden("this runtime is private")
            .hint("Its owner can share it with `muster runtime share`."));
    }
    Ok(id)
}

/// Who may run the agent besides its owner, if the settings say.
fn targets(db: &mut Db, actor: &Actor, settings: &AgentSettings) -> Result<Option<Vec<InvocationTarget>>> {
    let everyone = InvocationTarget { target_type: TargetType::Workspace, target_id: None };
    let listed = match (settings.permission_mode, &settings.invocation_targets, settings.visibility) {
        (Some(PermissionMode::Private), ..) | (None, None, Some(AgentVisibility::Private)) => {
            return Ok(Some(Vec::new()));
        }
        (_, Some(listed), _) => listed,
        (_, None, Some(AgentVisibility::Workspace)) => return Ok(Some(vec![everyone])),
        (_, None, _) => return Ok(None),
    };
    input::within("the number of invocation_targets", listed.len(), 0..=1_000)?;
    let mut targets = Vec::new();
    for target in listed {
        let target = match (target.target_type, target.target_id) {
            (TargetType::Workspace, _) => &everyone,
            (TargetType::Member, Some(user)) => {
                workspaces::require_teammate(db, actor, "target", (ActorType::Member, user))?;
                target
            }
            (TargetType::Member, None) => return Err(Error::invalid("a member target needs a target_id")),
        };
        if !targets.contains(target) {
            targets.push(target.clone());
        }
    }
    Ok(Some(targets))
}
